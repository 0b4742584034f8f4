package dev.holdfast.plugin.core.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.OwnershipReport;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The lists that a kubelet gets while the plugin waits for it to write its checkpoint. */
@EnabledOnOs(OS.LINUX)
class SnapshotPublisherTest {
  private static final String A = "rdma/a";

  private final UnixRpc rpc = new UnixRpc();
  private final ManualClock clock = new ManualClock();
  private final Scheduler loop = Scheduler.on(rpc, clock);
  private final Allocations allocations = new Allocations(loop);
  private FakeKubelet kubelet;
  private KubeletDirectory directory;
  private Resources resources;
  private SnapshotPublisher publisher;
  private int devices;
  private int passedOn;

  @BeforeEach
  void start(@TempDir Path node) {
    kubelet = new FakeKubelet(node);
    kubelet.start();
    directory =
        new KubeletDirectory(
            kubelet.pluginDir(),
            kubelet.pluginDir(),
            "0badc0de",
            new ListsTogether(() -> 1, loop),
            rpc,
            loop);
    resources = new Resources(directory, allocations, loop, () -> {}, () -> {});
    loop.execute(() -> resources.setMode(RegistrationMode.SERVE));
    publisher =
        new SnapshotPublisher(
            resources,
            new KubeletRecords(
                    kubelet.pluginDir(), rpc, kubelet.podResourcesSocket(), _ -> List.of())
                ::healthyIds,
            new SlowCaller());
  }

  @AfterEach
  void stop() {
    CompletableFuture.runAsync(resources::close, loop).join();
    directory.close();
    kubelet.close();
    rpc.close();
    allocations.close();
  }

  @Test
  void aNewListIsSentOnceThoughItArrivesBeforeTheKubeletIsAsked() {
    publish(1, true);
    clock.advance(Duration.ofMinutes(1));
    publish(2, true);

    publish(3, false);
    assertThat(kubelet.lists(A)).isEqualTo(3);
  }

  @Test
  void anUnchangedListIsSentAgain() {
    publish(1, false);
    clock.advance(Duration.ofMinutes(1));

    publish(1, true);
    await().until(() -> kubelet.lists(A) == 2);
  }

  @Test
  void anUnchangedSnapshotWakesTheEventLoopOnlyNowAndThen() {
    devices = 1;
    Snapshot snapshot = snapshot(1, false);
    publisher.publish(snapshot);
    publisher.publish(snapshot);
    assertThat(passedOn).isEqualTo(1);

    clock.advance(Duration.ofMinutes(1));
    publisher.publish(snapshot);
    assertThat(passedOn).isEqualTo(2);
  }

  private void publish(int count, boolean wantsRewrite) {
    devices = count;
    publisher.publish(snapshot(count, wantsRewrite));
  }

  private static Snapshot snapshot(int count, boolean wantsRewrite) {
    Pool pool =
        Pool.empty(ResourceName.parse(A)).withDevices(new Devices.Numbered(count, count), "");
    return new Snapshot(
        List.of(new PublishedPool(pool, "", false)),
        List.of(),
        List.of(),
        List.of(),
        false,
        new OwnershipReport(Optional.empty(), List.of(), wantsRewrite, wantsRewrite));
  }

  /** Holds the publishing thread up until the kubelet has the list, as a busy node can. */
  private final class SlowCaller implements Scheduler {
    @Override
    public Runnable after(Duration delay, Runnable task) {
      passedOn++;
      CompletableFuture.runAsync(task, loop).join();
      await().until(() -> kubelet.healthy(A) == devices);
      return () -> {};
    }

    @Override
    public void checkOnLoop() {
      loop.checkOnLoop();
    }

    @Override
    public Instant instant() {
      return clock.instant();
    }
  }
}
