package dev.holdfast.plugin.core.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.deviceplugin.Registrar.LastList;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The registration rules, with time and the kubelet under the test's control. */
class RegistrarTest {
  private final VirtualTime time = new VirtualTime();
  private final List<Socket> opened = new ArrayList<>();
  private final Registrar registrar =
      new Registrar(
          ResourceName.parse("rdma/a"),
          (decoy, _) -> {
            opened.add(new Socket(decoy));
            return opened.getLast();
          },
          new VirtualScheduler(time),
          () -> {});

  private static final class Socket implements Endpoint {
    final boolean decoy;

    boolean closed;
    int lists;

    Socket(boolean decoy) {
      this.decoy = decoy;
    }

    @Override
    public String socketName() {
      return "socket";
    }

    @Override
    public String kubeletRun() {
      return "run";
    }

    @Override
    public boolean socketExists() {
      return true;
    }

    @Override
    public boolean wasAskedForOptions() {
      return true;
    }

    @Override
    public void sendList() {
      lists++;
    }

    @Override
    public void close() {
      closed = true;
    }
  }

  @Test
  void onlyAStreamProvesARegistration() {
    registrar.setMode(RegistrationMode.SERVE);
    pass(0);
    assertThat(registrar.describe(ResourceStatus.newBuilder()).getStreaming()).isFalse();
    time.advance(Registrar.STREAM_DEADLINE.plusMillis(10));
    assertThat(opened).extracting(socket -> socket.closed).containsExactly(true, false);
    assertThat(registrar.describe(ResourceStatus.newBuilder()).getObstacle())
        .isEqualTo(Obstacle.OBSTACLE_REFUSED);
    accept();
    assertThat(registrar.isSettled()).isTrue();
    assertThat(time.pendingTasks()).isZero();
  }

  @Test
  void aPodThatYieldsKeepsTheSocketOfAnAttemptThatHasJustTimedOut() {
    registrar.setMode(RegistrationMode.SERVE);
    time.advance(Registrar.STREAM_DEADLINE);
    assertThat(registrar.describe(ResourceStatus.newBuilder()).getObstacle())
        .isEqualTo(Obstacle.OBSTACLE_REFUSED);
    registrar.setMode(RegistrationMode.YIELD);
    pass(60_000);
    assertThat(opened).extracting(socket -> socket.closed).containsExactly(false);
    registrar.close();
    assertThat(opened).allMatch(socket -> socket.closed);
  }

  @Test
  void aStreamThatOpensJustAfterItsTimeoutIsNotClosedUnderTheNextAttempt() {
    registrar.setMode(RegistrationMode.SERVE);
    time.advance(Registrar.STREAM_DEADLINE);
    accept();
    pass(1000);
    assertThat(opened).extracting(socket -> socket.closed).containsExactly(false, false);
  }

  @Test
  void theEndOfAnyStreamClosesEveryEndpoint() {
    serve();
    reregister();
    registrar.streamEnded(opened.getFirst());
    assertThat(opened).allMatch(socket -> socket.closed);
  }

  @Test
  void aWakeDoesNotShortenThePauseAfterAStreamEnds() {
    serve();
    reregister();
    registrar.streamEnded(opened.getFirst());
    registrar.wake();
    pass(19);
    assertThat(opened).hasSize(2);
    pass(1);
    assertThat(opened).hasSize(3);
  }

  @Test
  void aLostStreamIsFollowedByASecondRegistrationInCaseItsCleanUpComesLate() {
    serve();
    registrar.streamEnded(opened.getFirst());
    pass(20);
    accept();
    pass(100);
    accept();
    pass(5000);
    assertThat(opened).extracting(socket -> socket.closed).containsExactly(true, false, false);
    assertThat(registrar.describe(ResourceStatus.newBuilder()))
        .extracting(ResourceStatus::getRegistration, ResourceStatus::getCause)
        .containsExactly(2L, Cause.CAUSE_STREAM_ENDED);
  }

  @Test
  void aListThatCouldHideADisplacementComesWithARegistration() {
    serve();
    registrar.listChanged(LastList.of(Optional.of(HealthyIds.NONE), HealthyIds.NONE));
    pass(20);
    accept();
    registrar.listChanged(LastList.of(Optional.empty(), new HealthyIds(1, 1)));
    pass(20);
    assertThat(opened).hasSize(3);
  }

  @Test
  void backOffIsAtMostASecond() {
    failTwelveTimes();
    assertThat(opened).hasSize(13);
  }

  @Test
  void aWakeCutsTheBackOffShort() {
    failTwelveTimes();
    registrar.failed(opened.getLast(), Obstacle.OBSTACLE_NO_KUBELET, "down");
    pass(999);
    assertThat(opened).hasSize(13);
    registrar.wake();
    pass(0);
    assertThat(opened).hasSize(14);
  }

  @Test
  void aLateWakeDoesNothingToAResourceThatHasAStream() {
    serve();
    registrar.wake();
    pass(5000);
    assertThat(opened).hasSize(1);
  }

  @Test
  void twoRequestsAboutOneRegistrationAddOnlyOne() {
    serve();
    assertThat(registrar.reregister(1)).isTrue();
    assertThat(registrar.reregister(1)).isFalse();
    pass(0);
    accept();
    assertThat(registrar.reregister(1)).isFalse();
    assertThat(opened).hasSize(2).noneMatch(socket -> socket.closed);
  }

  @Test
  void aLateReportOfADeletedSocketIsIgnoredOnceThatSocketIsReplaced() {
    serve();
    reregister();
    registrar.socketDeleted(opened.getFirst());
    pass(5000);
    assertThat(opened).hasSize(2);
  }

  @Test
  void oldRegistrationsAreClosedBehindADecoyWhileTheNewestStreams() {
    serve();
    for (int i = 0; i < 100; i++) {
      reregister();
      while (!registrar.isSettled()) {
        if (opened.getLast().decoy && !opened.getLast().closed) {
          assertThat(opened).filteredOn(socket -> !socket.closed).hasSize(Registrar.MAX_ENDPOINTS);
          registrar.decoyRefused(opened.getLast());
        }
        assertThat(registrar.isStreaming()).isTrue();
        pass(100);
        accept();
      }
      assertThat(registrar.number()).isEqualTo(i + 2);
      assertThat(opened.stream().filter(socket -> !socket.closed))
          .hasSizeBetween(1, Registrar.MAX_ENDPOINTS);
    }
  }

  @Test
  void aChangedListOnlyGoesOnTheNewestStream() {
    serve();
    reregister();
    registrar.listChanged(LastList.LISTED);
    pass(5000);
    assertThat(opened).extracting(socket -> socket.lists).containsExactly(1, 2);
  }

  @Test
  void aHandoverIsARegistrationThenADecoyThenTwoMoreOnceTheOldPodHasGone() {
    registrar.setMode(RegistrationMode.SERVE_WITH_DECOY);
    pass(0);
    accept();
    assertThat(registrar.isSettled()).isFalse();
    registrar.decoyRefused(opened.getLast());
    assertThat(registrar.isSettled()).isTrue();
    registrar.setMode(RegistrationMode.SERVE);
    for (int i = 0; i < 2; i++) {
      pass(100);
      accept();
    }
    assertThat(opened)
        .extracting(socket -> socket.decoy)
        .containsExactly(false, true, false, false);
    assertThat(opened).filteredOn(socket -> !socket.decoy).noneMatch(socket -> socket.closed);
    assertThat(time.pendingTasks()).isZero();
  }

  @Test
  void aPodThatYieldsNeitherSendsNorRegistersUntilItServesAgain() {
    serve();
    registrar.setMode(RegistrationMode.YIELD);
    registrar.listChanged(LastList.LISTED);
    assertThat(registrar.reregister(1)).isFalse();
    registrar.streamEnded(opened.getFirst());
    pass(5000);
    assertThat(opened).singleElement().extracting(socket -> socket.lists).isEqualTo(1);
    registrar.setMode(RegistrationMode.SERVE);
    pass(20);
    assertThat(opened).hasSize(2);
  }

  private void failTwelveTimes() {
    registrar.setMode(RegistrationMode.SERVE);
    pass(0);
    for (int i = 0; i < 12; i++) {
      registrar.failed(opened.getLast(), Obstacle.OBSTACLE_NO_KUBELET, "down");
      pass(1000);
    }
  }

  private void serve() {
    registrar.setMode(RegistrationMode.SERVE);
    pass(0);
    accept();
    pass(1000);
  }

  private void reregister() {
    assertThat(registrar.reregister(registrar.number())).isTrue();
    pass(20);
    accept();
  }

  private void accept() {
    registrar.streamOpened(opened.getLast());
  }

  private void pass(long millis) {
    time.advance(Duration.ofMillis(millis));
  }
}
