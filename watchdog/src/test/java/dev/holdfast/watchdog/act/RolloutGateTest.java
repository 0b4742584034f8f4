package dev.holdfast.watchdog.act;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.Installation;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RolloutGateTest {
  private static final Instant START = Instant.EPOCH;
  private static final List<String> ALONE = List.of("ns/hf-aaaaa", "ns/hf-second-bbbbb");
  private static final List<String> BESIDE_OLD = List.of("ns/hf-aaaaa", "ns/hf-bbbbb");
  private static final List<String> UNKNOWN = List.of();

  private boolean anotherPodListens;
  private boolean hung;
  private SocketState kubelet = SocketState.LISTENING;
  private boolean stalled;
  private Optional<Instant> lastHeldByHook = Optional.empty();
  private PluginView silent = new PluginView.Absent();
  private Map<String, Expected> expected = Map.of();
  private final RolloutGate gate =
      new RolloutGate(
          Optional.of(new Installation("ns", "hf")),
          () -> anotherPodListens,
          () -> true,
          () -> lastHeldByHook,
          START);

  @Test
  void aPodThatServesPassesAtOnce() {
    assertThat(evaluate(0, plugin(Role.ROLE_SUCCESSOR).setReady(true), BESIDE_OLD))
        .isEqualTo(new RolloutGate.Open());
  }

  @ParameterizedTest
  @EnumSource(names = {"HELD_TWICE", "STALE_ALLOCATION", "CHECKPOINT_UNREADABLE"})
  void aFaultThatTheOldPodHasLeftBehindDoesNotHoldUpTheNewOne(NodeFault.Kind kind) {
    PluginStatus.Builder plugin =
        plugin(Role.ROLE_SUCCESSOR).setReady(true).addFaults(NodeFault.newBuilder().setKind(kind));
    assertThat(evaluate(0, plugin, BESIDE_OLD)).isEqualTo(new RolloutGate.Open());
  }

  @Test
  void aFirstInstallBesideAnotherReleasePassesWithoutItsPlugin() {
    anotherPodListens = true;
    assertThat(evaluate(0, null, ALONE)).isEqualTo(new RolloutGate.Open());
  }

  @Test
  void withoutTheKubeletsListTheLockTellsAFirstInstall() {
    assertThat(evaluate(0, plugin(Role.ROLE_OWNER), UNKNOWN)).isEqualTo(new RolloutGate.Open());
    assertThat(evaluate(0, plugin(Role.ROLE_STANDBY), UNKNOWN))
        .isInstanceOf(RolloutGate.Waiting.class);
  }

  @Test
  void anOldPodWhosePluginIsDownIsFoundWhenAStalledKubeletAnswers() {
    stalled = true;
    assertThat(evaluate(0, plugin(Role.ROLE_OWNER), UNKNOWN))
        .isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(60, null, UNKNOWN)).isInstanceOf(RolloutGate.Waiting.class);
    stalled = false;
    assertThat(evaluate(61, plugin(Role.ROLE_OWNER), BESIDE_OLD))
        .isInstanceOf(RolloutGate.Refused.class);
  }

  @Test
  void aKubeletThatWasDownHasFiveSecondsToListItsPods() {
    kubelet = SocketState.DEAD;
    assertThat(evaluate(0, plugin(Role.ROLE_OWNER), UNKNOWN))
        .isInstanceOf(RolloutGate.Waiting.class);
    kubelet = SocketState.LISTENING;
    assertThat(evaluate(4, plugin(Role.ROLE_OWNER), UNKNOWN))
        .isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(5, plugin(Role.ROLE_OWNER), UNKNOWN)).isEqualTo(new RolloutGate.Open());
  }

  @Test
  void aStalledKubeletHoldsUpNeitherAPodThatServesNorOneThatIsKnownToBeAlone() {
    stalled = true;
    assertThat(evaluate(0, plugin(Role.ROLE_OWNER).setReady(true), UNKNOWN))
        .isEqualTo(new RolloutGate.Open());
    assertThat(evaluate(0, null, ALONE)).isEqualTo(new RolloutGate.Open());
  }

  @Test
  void withoutListOrPluginOnlyAnotherPodsSocketMakesItExit() {
    assertThat(evaluate(0, null, UNKNOWN)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(10, null, UNKNOWN)).isEqualTo(new RolloutGate.Open());
    anotherPodListens = true;
    assertThat(evaluate(10, null, UNKNOWN)).isInstanceOf(RolloutGate.Refused.class);
  }

  @Test
  void aHeldLockMakesItExitOnlyOnANodeThatHasServed() {
    assertThat(evaluate(0, null, UNKNOWN)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(10, null, UNKNOWN)).isEqualTo(new RolloutGate.Open());
    expected = Map.of("rdma/a", new Expected(8, "", 0));
    assertThat(evaluate(10, null, UNKNOWN)).isInstanceOf(RolloutGate.Refused.class);
  }

  @Test
  void aPodThatSharesNoDirectoryWithTheOldOneIsRefusedWithItsCause() {
    PluginStatus.Builder lost =
        plugin(Role.ROLE_OWNER).setTakeoverObstacle("there is no kubelet.sock");
    assertThat(evaluate(1, lost, BESIDE_OLD))
        .isEqualTo(new RolloutGate.Waiting(Duration.ofSeconds(9)));
    assertThat(evaluate(10, lost, BESIDE_OLD))
        .asString()
        .contains("Refused", "there is no kubelet.sock");
  }

  @Test
  void aPodThatLacksTheConfigOfAListedResourceIsRefused() {
    expected = Map.of("rdma/a", new Expected(8, "", 0));
    PluginStatus.Builder ready = plugin(Role.ROLE_SUCCESSOR).setReady(true);
    assertThat(evaluate(0, ready, BESIDE_OLD)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(10, ready, BESIDE_OLD))
        .asString()
        .contains("Refused", "no config for rdma/a");
  }

  @Test
  void onlyAPluginThatHangsIsKilledBeforeTheExit() {
    silent = new PluginView.Unresponsive(START);
    assertThat(evaluate(0, null, BESIDE_OLD)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(((RolloutGate.Refused) evaluate(10, null, BESIDE_OLD)).kill()).isEmpty();

    hung = true;
    assertThat(((RolloutGate.Refused) evaluate(10, null, BESIDE_OLD)).kill()).isPresent();
  }

  @Test
  void aWatchdogThatComesUpLateStillGivesItsPluginTime() {
    assertThat(evaluate(30, plugin(Role.ROLE_STANDBY), BESIDE_OLD))
        .isEqualTo(new RolloutGate.Waiting(Duration.ofSeconds(5)));
  }

  @Test
  void aSlowPluginHasThirtySecondsWhileTheHookHoldsThePodBack() {
    assertThat(evaluateDuringHook(0)).isEqualTo(new RolloutGate.Waiting(Duration.ofSeconds(10)));
    assertThat(evaluateDuringHook(10)).isEqualTo(new RolloutGate.Waiting(Duration.ofSeconds(10)));
    assertThat(evaluateDuringHook(29)).isEqualTo(new RolloutGate.Waiting(Duration.ofSeconds(1)));
    assertThat(evaluateDuringHook(30)).isInstanceOf(RolloutGate.Refused.class);
  }

  @Test
  void itIsRefusedTenSecondsAfterTheHookLastHeldThePodBack() {
    assertThat(evaluateDuringHook(3)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(12, null, BESIDE_OLD)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(evaluate(13, null, BESIDE_OLD)).isInstanceOf(RolloutGate.Refused.class);
  }

  @Test
  void aPluginThatHangsGetsNoTimeFromTheHook() {
    hung = true;
    assertThat(evaluateDuringHook(0)).isInstanceOf(RolloutGate.Waiting.class);
    assertThat(((RolloutGate.Refused) evaluateDuringHook(10)).kill()).isPresent();
  }

  @Test
  void itClosesWellBeforeTheManifestLetsTheOldPodGo() throws IOException {
    Matcher seconds =
        Pattern.compile("minReadySeconds: (\\d+)")
            .matcher(
                Files.readString(Samples.root().resolve("deploy/daemonset-two-containers.yaml")));
    assertThat(seconds.find()).isTrue();
    assertThat(Long.parseLong(seconds.group(1)))
        .isGreaterThanOrEqualTo(RolloutGate.TIMEOUT.toSeconds() + 5);
  }

  private static PluginStatus.Builder plugin(Role role) {
    return PluginStatus.newBuilder().setRole(role);
  }

  private RolloutGate.Decision evaluateDuringHook(int second) {
    lastHeldByHook = Optional.of(START.plusSeconds(second));
    return evaluate(second, null, BESIDE_OLD);
  }

  /** A null plugin does not answer. */
  private RolloutGate.Decision evaluate(
      int second, PluginStatus.Builder plugin, List<String> pods) {
    Observation observed =
        new Observation(
            START.plusSeconds(second),
            plugin == null ? silent : new PluginView.Answering(plugin.build()),
            new KubeletView(
                Path.of("k"),
                kubelet,
                Optional.of(Map.of("rdma/a", new HealthyIds(8, 0))),
                stalled,
                List.of(),
                Optional.empty(),
                Optional.empty(),
                Optional.of(new PodList(pods, List.of())).filter(_ -> !pods.isEmpty())),
            Optional.empty(),
            ThirdPartyView.NONE,
            Map.of(),
            Optional.empty(),
            START);
    return gate.evaluate(observed, expected, hung);
  }
}
