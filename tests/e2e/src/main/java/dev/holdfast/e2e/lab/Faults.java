package dev.holdfast.e2e.lab;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** The faults that leave other plugins at 0. Each returns the time at which it was injected. */
public record Faults(Lab lab) {
  /** Drops the kubelet's connections to a plugin, and leaves every file. */
  @CanIgnoreReturnValue
  public Instant cutStreams(ProcessHandle plugin) {
    return Syscalls.cutStreams(plugin);
  }

  @CanIgnoreReturnValue
  public Instant deleteSockets() {
    Instant now = Instant.now();
    new Holdfast(lab).sockets().forEach(name -> Trees.delete(lab.pluginDir().resolve(name)));
    return now;
  }

  /** Another plugin takes the name and keeps serving three devices. */
  public OtherPlugin compete(String resource) {
    return compete(resource, "intruder.sock");
  }

  /**
   * The same as {@link #displace}, under a name that wakes nobody, as through the kubelet's plugin
   * watcher.
   */
  public Instant displaceUnseen(String resource) {
    return displaceUnseen(resource, () -> {});
  }

  /** {@code meanwhile} runs while the competitor serves. */
  public Instant displaceUnseen(String resource, Runnable meanwhile) {
    try (OtherPlugin _ = compete(resource, ".intruder")) {
      meanwhile.run();
      return Instant.now();
    }
  }

  /** The competitor's socket is in plugins_registry, where the kubelet finds it by itself. */
  public Instant displaceThroughRegistry(String resource, Runnable meanwhile) {
    Path socket = lab.outside(lab.kubeletRoot() + "/plugins_registry/intruder.sock");
    try (OtherPlugin competitor = new OtherPlugin(socket, resource, OtherPlugin.numbered(3))) {
      competitor.listen();
      awaitCompetitorsList(resource);
      meanwhile.run();
      return Instant.now();
    }
  }

  private OtherPlugin compete(String resource, String socket) {
    OtherPlugin competitor = OtherPlugin.serving(lab.pluginDir().resolve(socket), resource, 3);
    awaitCompetitorsList(resource);
    return competitor;
  }

  private void awaitCompetitorsList(String resource) {
    Wait.until(
        "the kubelet to take the competitor's list",
        Duration.ofMillis(20),
        () -> new Kubelet(lab).count(resource) == 3);
  }

  /** Another process takes the name and exits. */
  @CanIgnoreReturnValue
  public Instant displace(String resource) {
    compete(resource).close();
    return Instant.now();
  }

  @CanIgnoreReturnValue
  public Instant freeze(ProcessHandle process) {
    Shell.must("sh", "-c", "kill -STOP " + process.pid());
    return Instant.now();
  }

  public void thaw(ProcessHandle process) {
    Shell.must("sh", "-c", "kill -CONT " + process.pid());
  }

  public void reboot() {
    reboot(() -> {});
  }

  /** Cuts the power, and starts the runtime, holdfast-boot if it is enabled, and the kubelet. */
  public void reboot(Runnable whileDown) {
    reboot(whileDown, () -> {});
  }

  public void reboot(Runnable whileDown, Runnable beforeKubelet) {
    lab.halt();
    whileDown.run();
    lab.startComponent("containerd");
    new BootUnit(lab).startIfEnabled();
    Wait.until("the runtime", () -> lab.attempt("", "ctr", "version").status() == 0);
    beforeKubelet.run();
    new Kubelet(lab).start();
  }

  /** Gives the state directory a small disk of its own, before Holdfast starts. */
  public void mountSmallStateDirectory() {
    lab.exec(
        "sh",
        "-c",
        "mkdir -p /var/lib/holdfast && mount -t tmpfs -o size=256k tmpfs /var/lib/holdfast");
  }

  /**
   * Takes all permissions from the kubelet's checkpoint and from each later version of that file.
   * The kubelet has CAP_DAC_OVERRIDE and goes on as before, but the plugin cannot read the file.
   */
  public void hideCheckpoint() {
    Syscalls.denyAccessToNewFiles(lab.pluginDir());
    Shell.must("chmod", "000", lab.pluginDir().resolve(Checkpoint.FILE).toString());
  }

  /** The checkpoint is readable again once the kubelet has written it anew. */
  public void stopHidingCheckpoint() {
    Syscalls.allowAccessToNewFiles(lab.pluginDir());
  }

  public void fillStateDirectory(boolean full) {
    lab.exec(
        "sh",
        "-c",
        full ? "! cat /dev/zero >>/var/lib/holdfast/filler" : "rm -f /var/lib/holdfast/filler");
  }
}
