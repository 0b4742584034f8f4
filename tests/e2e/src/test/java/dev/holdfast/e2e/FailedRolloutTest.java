package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The new pod does not serve, and the old one must stay. */
class FailedRolloutTest extends RolloutTestBase {

  @Test
  void theOldPodIsKeptThroughAnImageThatCrashesAndAKubeletRestart() {
    String old = holdfast.pod();
    lab.kubectl("set image " + DAEMONSET + " *=localhost/busybox:lab");
    Wait.until(
        "the new pod to crash",
        () ->
            lab.kubectl("get pods -n kube-system")
                .matches("(?s).*(CrashLoopBackOff|RunContainerError|StartError).*"));
    churn.awaitNewPod();
    assertThat(churn.failures()).isEmpty();

    kubelet.timeToList(FULL.keySet(), kubelet.restart(false));
    assertBack(FULL);
    Wait.holds("the old pod is kept", Duration.ofSeconds(5), () -> isKept(old));

    lab.kubectl("rollout undo " + DAEMONSET);
    Wait.until("the new pod to go", () -> holdfast.pods().size() == 1);
    assertThat(holdfast.pod()).isEqualTo(old);
    assertBack(FULL);
  }

  @Test
  void theOldPodIsKeptThroughAKubeletRestartWhileTheNewOneRunsAndNeverServes() {
    String old = holdfast.pod();
    lab.kubectl(
        "patch " + DAEMONSET + " -p",
        """
        {"spec": {"template": {"spec": {"containers": [{"name": "plugin", "image": "localhost/busybox:lab", "command": ["sh", "-c", "exec sleep 1000"]}]}}}}\
        """);
    ProcessHandle first = awaitNewPodsWatchdog();
    assertThat(events.awaitOne("RolloutStalled")).contains("its plugin does not answer");
    Wait.until("the new watchdog to give up", () -> !first.isAlive());
    churn.close();
    assertThat(churn.failures()).isEmpty();

    // The next kubelet does not wait for the hook, so the watchdog must not use its 30 s.
    ProcessHandle next = awaitNewPodsWatchdog();
    kubelet.restart(true);
    Wait.holds("the old pod is kept", Duration.ofSeconds(22), () -> isKept(old));
    assertThat(next.isAlive()).isFalse();
    lab.kubectl("rollout undo " + DAEMONSET);
    Wait.until("the new pod to go", () -> holdfast.pods().size() == 1);
    assertBack(FULL);
  }

  @Test
  void aPluginThatIsSlowToStartRaisesNothing() throws IOException {
    // The JVM makes that file, and waits until it is deleted.
    lab.kubectl(
        "set env " + DAEMONSET + " -c plugin",
        "JAVA_TOOL_OPTIONS=-XX:+UnlockDiagnosticVMOptions -XX:+PauseAtStartup"
            + " -XX:PauseAtStartupFile=/run/holdfast/paused");
    ProcessHandle watchdog = awaitNewPodsWatchdog();
    Wait.holds("its watchdog waits", Duration.ofSeconds(12), watchdog::isAlive);
    Files.delete(Holdfast.controlSocket(watchdog).resolveSibling("paused"));
    Wait.until(
        "the new pod to take over",
        () -> holdfast.processes("plugin").size() == 2 && Files.exists(newPodsMarker()));
    churn.close();
    assertThat(churn.failures()).isEmpty();
    assertThat(events.warnings()).isEmpty();
    lab.kubectl("rollout undo " + DAEMONSET);
    holdfast.awaitRollout();
    assertBack(FULL);
  }

  @Test
  void theOldPodIsKeptWhileTheNewOneIsSlowerThanAnyTimer() {
    String old = holdfast.pod();
    holdfast.roll();
    starveNewWatchdog(
        () -> Wait.holds("the old pod is kept", Duration.ofSeconds(22), () -> isKept(old)));
    holdfast.awaitRollout();
    churn.awaitNewPod();
    assertThat(churn.failures()).isEmpty();
  }

  /** Found by seed 226131 of the simulation. */
  @Test
  void aNewPluginThatFreezesInTheHandoverIsKilledBeforeItsWatchdogExits() throws IOException {
    // A device pod would block the kubelet, which has to start the watchdog again.
    churn.close();
    // Otherwise the rule for frozen plugins would sometimes come first.
    lab.kubectl("set env " + DAEMONSET + " -c watchdog WATCHDOG_FROZEN_AFTER=10m");
    Wait.until(
        "the new pod to take over",
        () -> holdfast.processes("plugin").size() == 2 && Files.exists(newPodsMarker()));
    ProcessHandle frozen = holdfast.processes("plugin").getLast();
    faults.freeze(frozen);
    // The moment between the registration and the gate is too short to hit, so close the gate
    // again.
    Files.delete(newPodsMarker());
    holdfast.processes("watchdog").getLast().destroyForcibly();

    Wait.until("the frozen plugin to be killed", () -> !frozen.isAlive());
    assertThat(events.awaitOne("PluginRestarted")).contains("holds up the handover");
    events.awaitWith("Reregistered", "the pod that was taking over has gone");
    assertBack(FULL);
    lab.kubectl("rollout undo " + DAEMONSET);
    holdfast.awaitRollout();
  }

  /** Waits until the new pod has a watchdog that listens for the hook. */
  private ProcessHandle awaitNewPodsWatchdog() {
    Wait.until(
        "the new pod's watchdog",
        () -> {
          ProcessHandle watchdog = holdfast.processes("watchdog").get(1);
          return Files.exists(Holdfast.controlSocket(watchdog).resolveSibling("watchdog.sock"));
        });
    return holdfast.processes("watchdog").get(1);
  }

  private Path newPodsMarker() {
    return Holdfast.controlSocket(holdfast.processes("plugin").getLast())
        .resolveSibling("gate-open");
  }

  private boolean isKept(String pod) {
    JsonValue oldest = holdfast.pods().getFirst().get("metadata");
    return oldest.get("name").text().equals(pod) && !oldest.get("deletionTimestamp").isPresent();
  }

  /** The new watchdog is stopped, as on a starved node, for longer than minReadySeconds. */
  private void starveNewWatchdog(Runnable meanwhile) {
    Wait.until(
        "the new watchdog to start",
        Duration.ofMillis(10),
        () -> holdfast.processes("watchdog").size() == 2);
    ProcessHandle starved = holdfast.processes("watchdog").getLast();
    faults.freeze(starved);
    try {
      meanwhile.run();
    } finally {
      faults.thaw(starved);
    }
  }
}
