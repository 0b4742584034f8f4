package dev.holdfast.watchdog.observe;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.watchdog.observe.KubeletView.HeldTwice;
import dev.holdfast.watchdog.observe.KubeletView.Holders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** When List is called, and what is known of the holders between two calls. */
@EnabledOnOs(OS.LINUX)
class PodListPollTest {
  private static final String VFS = "intel.com/vfs";
  private static final String GPU = "vendor.io/gpu";

  private final ManualClock clock = new ManualClock();
  private final UnixRpc rpc = new UnixRpc();
  private final ResourceStatus.Builder resource = ResourceStatus.newBuilder().setName(VFS);
  private final PluginStatus.Builder plugin = PluginStatus.newBuilder().setRole(Role.ROLE_OWNER);
  private Supplier<PluginView> view =
      () -> new PluginView.Answering(plugin.clone().addResources(resource).build());
  private FakeKubelet kubelet;
  private PodListPoll poll;
  private Holders holders;

  @BeforeEach
  void setUp(@TempDir Path root) {
    kubelet = new FakeKubelet(root);
    kubelet.start();
    kubelet.addPod("holdfast");
    poll =
        new PodListPoll(
            () -> PodList.ask(rpc, kubelet.podResourcesSocket()),
            kubelet.pluginDir(),
            _ -> Optional.empty());
  }

  @AfterEach
  void tearDown() {
    kubelet.close();
    rpc.close();
  }

  @Test
  void anAllocationCausesNoCallAndItsPodCountsAsAHolderAtOnce() {
    passAfter(0);
    assertThat(kubelet.podLists()).isEqualTo(1);
    kubelet.hold("new", VFS, "0");
    resource.setAllocations(1);
    passAfter(1);
    assertThat(podsUsing(VFS)).containsExactly("with the UID uid-new");
    passAfter(28);
    assertThat(kubelet.podLists()).isEqualTo(1);
    passAfter(1);
    assertThat(podsUsing(VFS)).containsExactly("default/new");
  }

  @Test
  void aListThatFailsIsAwaitedForFifteenSeconds() {
    poll =
        new PodListPoll(
            () -> new PodList(List.of(), List.of()), kubelet.pluginDir(), _ -> Optional.empty());
    passAfter(0);
    passAfter(14);
    assertThat(holders.awaitsList()).isTrue();
    passAfter(1);
    assertThat(holders.awaitsList()).isFalse();
  }

  @Test
  void aCallWaitsUntilTheAllocationsOfEveryPluginHavePaused() {
    passAfter(0);
    resource.setEmptied(true);
    kubelet.hold("other", GPU, "0");
    passAfter(1);
    assertThat(holders.awaitsList()).isTrue();
    resource.setAllocations(1);
    passAfter(1);
    passAfter(1);
    assertThat(kubelet.podLists()).isEqualTo(1);
    assertThat(poll.dueIn(clock.instant())).contains(Duration.ofSeconds(1));

    passAfter(1);
    assertThat(kubelet.podLists()).isEqualTo(2);
    assertThat(holders.awaitsList()).isFalse();
    assertThat(poll.dueIn(clock.instant())).isEmpty();
  }

  @Test
  void constantChurnDelaysACallForFifteenSeconds() {
    passAfter(0);
    for (int second = 1; second <= 45; second++) {
      assertThat(kubelet.podLists()).isEqualTo(1);
      kubelet.hold("pod-" + second, GPU, "id-" + second);
      passAfter(1);
    }
    assertThat(kubelet.podLists()).isEqualTo(2);
  }

  @Test
  void aFailedCallIsRepeatedAfterFiveSeconds() {
    kubelet.stop();
    passAfter(0);
    kubelet.start();
    passAfter(4);
    assertThat(poll.latest()).isEmpty();
    passAfter(1);
    assertThat(poll.latest()).isPresent();
  }

  @Test
  void besideAnotherVendorsPluginOnlyAnIdInTwoPodsCausesACall() {
    view = PluginView.ThirdParty::new;
    kubelet.hold("a", GPU, "0");
    passAfter(0);
    passAfter(60);
    kubelet.hold("b", GPU, "0");
    passAfter(1);
    assertThat(kubelet.podLists()).isZero();
    assertThat(holders.twice())
        .containsExactly(
            new HeldTwice(GPU, "0", List.of("with the UID uid-a", "with the UID uid-b")));
    passAfter(2);
    assertThat(holders.twice())
        .containsExactly(new HeldTwice(GPU, "0", List.of("default/a", "default/b")));
  }

  @Test
  void aPairEndsWithOneOfItsPodsThoughTheCheckpointKeepsIt() throws IOException {
    kubelet.hold("a", VFS, "2", "1", "0");
    kubelet.hold("b", VFS, "2", "1", "3");
    passAfter(0);
    assertThat(holders.twice())
        .containsExactly(new HeldTwice(VFS, "1", List.of("default/a", "default/b")));
    kubelet.release("b");
    passAfter(30);
    assertThat(Checkpoint.allocations(kubelet.pluginDir())).hasSize(2);
    assertThat(holders.twice()).isEmpty();
  }

  @Test
  void theNewestPairComesFirst() {
    kubelet.hold("a", VFS, "0");
    kubelet.hold("b", VFS, "0");
    passAfter(0);
    kubelet.hold("c", VFS, "1");
    kubelet.hold("d", VFS, "1");
    passAfter(1);
    assertThat(holders.twice()).extracting(HeldTwice::id).containsExactly("1", "0");
  }

  @Test
  void aSharedPoolHasNoPairsEvenWhileThePluginIsAway() {
    resource.setShared(true);
    kubelet.hold("a", VFS, "0");
    kubelet.hold("b", VFS, "0");
    passAfter(0);
    assertThat(holders.twice()).isEmpty();
    view = PluginView.Absent::new;
    passAfter(1);
    assertThat(holders.twice()).isEmpty();
  }

  @Test
  void twoContainersOfOnePodAndOneIdOfTwoResourcesAreNoPair() throws IOException {
    view = PluginView.ThirdParty::new;
    writeCheckpoint(entry("a", "init", VFS), entry("a", "main", VFS), entry("b", "main", GPU));
    passAfter(0);
    assertThat(holders.twice()).isEmpty();
  }

  @Test
  void theCheckpointIsReadOnlyWhenItHasChangedAndABrokenOneEndsNoPair() throws IOException {
    view = PluginView.ThirdParty::new;
    writeCheckpoint(entry("a", "main", GPU), entry("b", "main", GPU));
    passAfter(0);
    FileTime written = Files.getLastModifiedTime(checkpoint());
    writeCheckpoint(entry("a", "main", GPU), entry("a", "init", GPU));
    Files.setLastModifiedTime(checkpoint(), written);
    passAfter(0);
    assertThat(holders.twice()).hasSize(1);

    Files.writeString(checkpoint(), "{\"Data\":{\"PodDeviceEntries\":[{\"PodUID");
    passAfter(0);
    assertThat(holders.twice()).hasSize(1);
    writeCheckpoint(entry("a", "main", GPU));
    passAfter(0);
    assertThat(holders.twice()).isEmpty();
  }

  private void passAfter(int seconds) {
    clock.advance(Duration.ofSeconds(seconds));
    holders = poll.refresh(view.get(), true, clock.instant());
  }

  private List<String> podsUsing(String name) {
    return Observations.kubelet(poll.latest(), holders).podsUsing(name);
  }

  private Path checkpoint() {
    return kubelet.pluginDir().resolve(Checkpoint.FILE);
  }

  private void writeCheckpoint(String... entries) throws IOException {
    Files.writeString(
        checkpoint(), "{\"Data\":{\"PodDeviceEntries\":[" + String.join(",", entries) + "]}}");
  }

  private static String entry(String uid, String container, String name) {
    return """
    {"PodUID":"%s","ContainerName":"%s","ResourceName":"%s","DeviceIDs":{"0":["x"],"1":["x"]}}
    """
        .formatted(uid, container, name);
  }
}
