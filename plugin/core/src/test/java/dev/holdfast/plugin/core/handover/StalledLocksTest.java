package dev.holdfast.plugin.core.handover;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.core.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.proto.control.Role;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The handover on a real event loop and a real worker, with a lock file that stalls. */
@EnabledOnOs(OS.LINUX)
class StalledLocksTest {
  private static final NodeLocks.State ALONE = new NodeLocks.State(true, false, "");

  @AutoClose private final UnixRpc rpc = new UnixRpc();
  private final Scheduler loop = Scheduler.on(rpc, new MonotonicClock());
  private final ExecutorService lockThread = Worker.newThread("locks");
  private final CountDownLatch polling = new CountDownLatch(1);
  private final CompletableFuture<NodeLocks.State> pollResult = new CompletableFuture<>();
  private final FakeServing serving = new FakeServing();
  private final Handover handover =
      new Handover(new StalledLocks(), new Worker(lockThread, loop), serving, loop, true, () -> {});

  @BeforeEach
  void startAsOwner() {
    CompletableFuture.runAsync(() -> handover.start(ALONE), loop).join();
  }

  @AfterEach
  void stop() {
    pollResult.complete(ALONE);
    lockThread.close();
  }

  @Test
  void aStalledLockFileDoesNotStallTheEventLoop() throws InterruptedException {
    loop.execute(() -> handover.pollThen(() -> {}));
    polling.await();
    assertThat(CompletableFuture.supplyAsync(handover::role, loop))
        .succeedsWithin(Duration.ofSeconds(10))
        .isEqualTo(Role.ROLE_OWNER);
  }

  @Test
  void anOldPodYieldsBeforeItActsOnAnEvent() throws InterruptedException {
    CompletableFuture<RegistrationMode> modeAtEvent = new CompletableFuture<>();
    handover.pollThen(() -> modeAtEvent.complete(serving.modes.getLast()));
    polling.await();
    pollResult.complete(new NodeLocks.State(true, true, "next"));
    assertThat(modeAtEvent)
        .succeedsWithin(Duration.ofSeconds(10))
        .isEqualTo(RegistrationMode.YIELD);
  }

  @Test
  void aCallFromAnotherThreadIsRefused() {
    assertThatThrownBy(handover::stop).isInstanceOf(IllegalStateException.class);
  }

  private final class StalledLocks implements NodeLocks {
    @Override
    public State poll() {
      polling.countDown();
      return pollResult.join();
    }

    @Override
    public boolean trySucceed() {
      return false;
    }

    @Override
    public void stopSucceeding() {}
  }
}
