package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.watchdog.act.RolloutGate;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.Safeguard;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import dev.holdfast.watchdog.status.NodeStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the loop hands to the threads that write to the API server. */
class LoopTest {
  private static final String GPU = "vendor.io/gpu";
  private static final NodeView READY =
      new NodeView(
          NodeView.State.READY,
          Instant.EPOCH,
          Map.of(),
          false,
          34,
          Map.of(GPU, 1),
          Map.of(GPU, 1),
          Optional.empty());

  private final List<String> handedOver = new ArrayList<>();
  private Settings settings = Settings.from(new Environment(Map.of("WATCHDOG_EXPECT", GPU + "=1")));
  private final List<Reason> sent = new ArrayList<>();
  private final ManualClock clock = new ManualClock();
  private PluginView plugin = new PluginView.ThirdParty();
  private Safeguard.Health podResources = new Safeguard.Works();
  private Optional<NodeView> node = Optional.empty();

  @Test
  void nothingIsHandedOverUntilAPassHasSeenWhetherTheNodeIsPaused() {
    Loop loop = loop(Storage.NONE, Optional.empty());
    loop.reconcile();
    assertThat(handedOver).isEmpty();

    node = Optional.of(READY);
    loop.reconcile();
    assertThat(handedOver).containsExactly(GPU, "the condition");
  }

  @Test
  void aNewPodWhosePluginIsSilentDoesNotEndTheOldPodsAlarm(@TempDir Path directory) {
    node = Optional.of(READY);
    Storage alarms = new StateFile(directory, "alarms.json");
    podResources = new Safeguard.Fails("there is no socket");
    run(loop(alarms, Optional.empty()), 120);
    assertThat(sent).contains(Reason.PLUGIN_DEGRADED);

    podResources = new Safeguard.Works();
    plugin = new PluginView.Absent();
    RolloutGate gate =
        new RolloutGate(
            Optional.empty(),
            () -> true,
            () -> true,
            () -> Optional.of(clock.instant()),
            clock.instant());
    run(loop(alarms, Optional.of(gate)), 25);
    assertThat(sent).doesNotContain(Reason.PLUGIN_RECOVERED);

    run(loop(alarms, Optional.empty()), 25);
    assertThat(sent).as("a pod that has taken over").contains(Reason.PLUGIN_RECOVERED);
  }

  @ParameterizedTest
  @CsvSource({"'', true", "vendor.io/gpu=1, false", "rdma/a=pci:15b3:02@none, false"})
  void theLoopIsQuietOnlyIfNothingNeedsPolling(String expect, boolean quiet) {
    settings = Settings.from(new Environment(Map.of("WATCHDOG_EXPECT", expect)));
    node = Optional.of(READY);
    plugin =
        new PluginView.Answering(
            PluginStatus.newBuilder().setRole(Role.ROLE_OWNER).setReady(true).build());
    Loop loop = loop(Storage.NONE, Optional.empty());
    run(loop, 5);
    assertThat(loop.reconcile().quiet()).isEqualTo(quiet);

    podResources = new Safeguard.Fails("there is no socket");
    run(loop, 120);
    assertThat(loop.reconcile().quiet()).as("with an open alarm").isFalse();
  }

  private void run(Loop loop, int seconds) {
    for (int second = 0; second < seconds; second++) {
      loop.reconcile();
      clock.advance(Duration.ofSeconds(1));
    }
  }

  private Loop loop(Storage alarms, Optional<RolloutGate> gate) {
    return new Loop(
        settings.policy(),
        _ -> observe(),
        _ -> List.of(),
        new Expectations(
            settings.expect(),
            Set.of(),
            new HighestCounts(Storage.NONE),
            new HighestCounts(Storage.NONE),
            new PciCounter(Path.of("host")),
            new HardwareHistory(
                _ -> Storage.NONE, _ -> Set.of(), "boot", Policy.DEFAULT.nodeGrace())),
        new AlarmFile(alarms, "boot"),
        gate,
        new Writers());
  }

  private Observation observe() {
    return new Observation(
        clock.instant(),
        plugin,
        new KubeletView(
            Path.of("kubelet.sock"),
            SocketState.LISTENING,
            Optional.of(Map.of(GPU, new HealthyIds(1, 1))),
            false,
            List.of(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty()),
        node,
        ThirdPartyView.NONE,
        Map.of(
            Safeguard.NODE_WATCH,
            node.isPresent() ? new Safeguard.Works() : new Safeguard.Untested(),
            Safeguard.POD_RESOURCES,
            podResources),
        Optional.empty(),
        Instant.EPOCH);
  }

  private final class Writers implements Effects {
    @Override
    public void guardAllocatable(Observation observed, Set<String> own, Set<String> others) {
      handedOver.addAll(own);
      handedOver.addAll(others);
    }

    @Override
    public void setCondition(NodeStatus status) {
      handedOver.add("the condition");
    }

    @Override
    public void leaveConditionAlone() {}

    @Override
    public int budgetLeft() {
      return 3;
    }

    @Override
    public int eventsWaiting() {
      return 0;
    }

    @Override
    public void keepHouse(Observation observed, List<String> confirmedLosses) {}

    @Override
    public Optional<NodeEvent> apply(Action action, Set<String> ended) {
      return Optional.empty();
    }

    @Override
    public void findPodsOf(Set<String> faults) {}

    @Override
    public void send(NodeEvent event) {
      sent.add(event.reason());
    }

    @Override
    public void openGate() {}
  }
}
