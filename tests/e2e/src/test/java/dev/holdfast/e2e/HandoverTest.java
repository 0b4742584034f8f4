package dev.holdfast.e2e;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.LowestCount;
import dev.holdfast.testkit.Wait;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A handover is interrupted. */
class HandoverTest extends RolloutTestBase {
  /** The new plugin makes its second socket once step 1 is done, and its third for step 4. */
  @ParameterizedTest(name = "after step {0}")
  @ValueSource(ints = {1, 2, 3, 4})
  void allocateWorksAgainAfterTheNewPluginIsKilled(int step) throws Exception {
    ProcessHandle old = holdfast.process("plugin");
    String oldPod = holdfast.pod();
    holdRollout(true);
    try (WatchService watch = lab.pluginDir().getFileSystem().newWatchService()) {
      lab.pluginDir().register(watch, StandardWatchEventKinds.ENTRY_CREATE);
      holdfast.roll();
      Wait.until(
          "the new plugin to start",
          Duration.ofMillis(20),
          () -> holdfast.processes("plugin").size() == 2);
      ProcessHandle successor = holdfast.processes("plugin").getLast();
      if (step > 2) {
        awaitSuccessor();
        // As the controller would, but now.
        lab.kubectl("delete pod --wait=false -n kube-system " + oldPod);
      }
      switch (step) {
        case 1 -> awaitSocket(watch, 2);
        case 2 -> awaitSuccessor();
        case 3 ->
            Wait.until(
                "the old plugin to exit",
                Duration.ofMillis(5),
                () ->
                    holdfast.sockets().stream()
                                .map(name -> name.substring(0, 17))
                                .distinct()
                                .count()
                            == 1
                        && !old.isAlive());
        default -> awaitSocket(watch, 4);
      }
      Instant killed = Instant.now();
      successor.destroyForcibly();
      successor.onExit().join();
      if (step <= 2) {
        Wait.until(
            "the old plugin to serve again",
            () ->
                lab.kubectl("logs -n kube-system -c plugin " + oldPod)
                    .contains("because the pod that was taking over has gone"));
      } else {
        Wait.until(
            "the new plugin to restart",
            () -> holdfast.pods().size() == 1 && holdfast.restarts("plugin") == 1);
      }
      System.out.println(
          "listed "
              + kubelet.timeToList(FULL.keySet(), killed).toMillis()
              + " ms after a kill after step "
              + step);
    }
    assertBack(FULL);
    finishRollout();
    assertBack(FULL);
  }

  @Test
  void aKubeletRestartInTheMiddleLeavesOneOwner() {
    holdRollout(true);
    holdfast.roll();
    awaitSuccessor();
    kubelet.timeToList(FULL.keySet(), kubelet.restart(true));
    assertBack(FULL);
    // A socket's name starts with its process's own ID.
    assertThat(holdfast.sockets().stream().map(name -> name.substring(0, 17)).distinct())
        .hasSize(1);

    try (LowestCount lowest = new LowestCount(kubelet, POOL)) {
      finishRollout();
      assertBack(FULL);
      assertThat(lowest.get()).isEqualTo(50);
    }
    assertThat(holdfast.command("status", "--output", "json").out())
        .contains("\"role\": \"owner\"");
    assertNoRestarts();
  }

  /** While held, the controller does not delete the old pod. */
  private void holdRollout(boolean hold) {
    lab.kubectl(
        "patch " + DAEMONSET + " -p",
        "{\"spec\": {\"minReadySeconds\": " + (hold ? 600 : 15) + "}}");
  }

  private void finishRollout() {
    holdRollout(false);
    holdfast.awaitRollout();
  }

  private void awaitSuccessor() {
    Wait.until(
        "the new pod to serve",
        () -> holdfast.pods().size() == 2 && holdfast.hasServed(holdfast.pods().getLast()));
  }

  private static void awaitSocket(WatchService watch, int serial) throws InterruptedException {
    Instant deadline = Instant.now().plusSeconds(120);
    while (true) {
      WatchKey key =
          requireNonNull(
              Instant.now().isBefore(deadline) ? watch.poll(2, TimeUnit.MINUTES) : null,
              "no socket was made");
      for (WatchEvent<?> event : key.pollEvents()) {
        if (String.valueOf(event.context()).endsWith("-" + serial + ".sock")) {
          return;
        }
      }
      key.reset();
    }
  }
}
