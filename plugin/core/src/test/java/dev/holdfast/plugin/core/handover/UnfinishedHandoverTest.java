package dev.holdfast.plugin.core.handover;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.core.deviceplugin.VirtualScheduler;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A successor that cannot finish leaves the node to the old pod, and tries again. */
class UnfinishedHandoverTest {
  private final VirtualTime time = new VirtualTime();
  private final VirtualScheduler loop = new VirtualScheduler(time);
  private final FakeServing serving = new FakeServing();
  private final Handover handover =
      new Handover(
          new BesideOldPod(), new Worker(this::runOnWorker, loop), serving, loop, true, () -> {});
  private Duration standStill = Duration.ZERO;

  @BeforeEach
  void startToTakeOver() {
    handover.start(NodeLocks.State.NOT_OWNER);
    assertThat(roleAfter(1)).isEqualTo(Role.ROLE_SUCCESSOR);
  }

  @Test
  void itTriesAgainAsSoonAsItsWatchdogIsBack() {
    serving.watched = false;
    assertThat(roleAfter(11)).isEqualTo(Role.ROLE_STANDBY);
    serving.watched = true;
    assertThat(roleAfter(1)).isEqualTo(Role.ROLE_SUCCESSOR);
  }

  @Test
  void itGivesTheOldPodTenSecondsIfItCouldNotRegister() {
    serving.settled = false;
    assertThat(roleAfter(11)).isEqualTo(Role.ROLE_STANDBY);
    assertThat(roleAfter(8)).isEqualTo(Role.ROLE_STANDBY);
    assertThat(roleAfter(2)).isEqualTo(Role.ROLE_SUCCESSOR);
  }

  @Test
  void theTimeInWhichItsProcessStoodStillDoesNotCount() {
    serving.settled = false;
    standStill = Duration.ofMinutes(1);
    assertThat(roleAfter(67)).isEqualTo(Role.ROLE_SUCCESSOR);
    assertThat(roleAfter(4)).isEqualTo(Role.ROLE_STANDBY);
  }

  private void runOnWorker(Runnable task) {
    time.after(standStill, task);
    standStill = Duration.ZERO;
  }

  private Role roleAfter(int seconds) {
    time.advance(Duration.ofSeconds(seconds));
    return handover.role();
  }

  private static final class BesideOldPod implements NodeLocks {
    @Override
    public State poll() {
      return State.NOT_OWNER;
    }

    @Override
    public boolean trySucceed() {
      return true;
    }

    @Override
    public void stopSucceeding() {}
  }
}
