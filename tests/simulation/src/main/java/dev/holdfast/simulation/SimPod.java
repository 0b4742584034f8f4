package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ProcessSample;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A Holdfast pod under its kubelet. */
final class SimPod {
  /** What is wrong with the pod's spec or image. */
  enum Defect {
    NONE,
    WRONG_KUBELET_DIRECTORY,
    NO_SYS,
    READ_ONLY_DIRECTORY,
    PLUGIN_CRASHES
  }

  private static final Duration GATHER = Duration.ofMillis(150);

  final SimInstallation installation;
  final Defect defect;
  SimConfig config;
  boolean gateOpen;
  boolean hangsAtNextStart;

  /** The kubelet's list of pods, as this pod's present watchdog last got it. */
  Optional<PodList> podList = Optional.empty();

  /** Whether a container has ended since the last rollout began. */
  boolean disturbed;

  private final SimNode node;
  private final String name;
  private final Duration startUp;
  private @Nullable SimPlugin plugin;
  private @Nullable SimWatchdog watchdog;
  private int hookedInRun = -1;
  private boolean pluginRuns;
  private int pluginPid;
  private boolean hungAtStart;
  private boolean deleted;

  /** {@code startUp} is the most that a container's program takes to come up. */
  SimPod(SimInstallation installation, Defect defect, Duration startUp) {
    this.installation = installation;
    this.defect = defect;
    this.startUp = startUp;
    node = installation.node;
    name = installation.id + "-" + node.random.nextInt(10_000, 100_000);
    config = installation.config;
    whenKubeletRuns(Duration.ZERO, this::startPlugin);
    whenKubeletRuns(Duration.ZERO, this::startWatchdog);
  }

  Optional<SimPlugin> plugin() {
    return Optional.ofNullable(plugin);
  }

  Optional<SimWatchdog> watchdog() {
    return Optional.ofNullable(watchdog);
  }

  /**
   * A kubelet that has restarted takes a running container for started, and does not run its hook.
   */
  boolean isReady() {
    return pluginRuns
        && hookedInRun >= 0
        && (gateOpen || node.flaw == Flaw.NO_HOOK || hookedInRun != node.kubelet.run());
  }

  Optional<Instant> lastHeldByHook() {
    return Optional.of(node.kubelet.lastMomentOf(hookedInRun))
        .filter(_ -> node.flaw != Flaw.NO_HOOK);
  }

  /** The one way past the gate: a kubelet restart while the watchdog itself is too slow to exit. */
  boolean hasLostItsHook() {
    return hookedInRun != node.kubelet.run() && startUp.toSeconds() >= 4;
  }

  boolean seesAnotherPodsSocket() {
    return defect != Defect.WRONG_KUBELET_DIRECTORY
        && node.kubelet.sockets.stream()
            .anyMatch(
                socket -> socket.exists && socket.plugin != null && !socket.plugin.equals(plugin));
  }

  PluginView view() {
    if (plugin == null || !plugin.listens()) {
      return new PluginView.Absent();
    }
    Optional<Instant> frozenAt = plugin.process.frozenAt();
    return frozenAt.isPresent()
        ? new PluginView.Unresponsive(frozenAt.get())
        : new PluginView.Answering(plugin.status());
  }

  /** A process that is starting has a runnable thread, as one that is starved does. */
  Optional<ProcessSample> sample() {
    boolean runnable =
        plugin == null
            ? !hungAtStart
            : plugin.process.isStarved() && node.flaw != Flaw.TAKES_STARVED_FOR_FROZEN;
    return Optional.of(new ProcessSample(pluginPid, runnable, Duration.ZERO))
        .filter(_ -> pluginRuns);
  }

  boolean hangs() {
    return plugin == null
        ? hungAtStart
        : plugin.process.frozenAt().isPresent() && !plugin.process.isStarved();
  }

  void killPlugin() {
    if (hungAtStart) {
      hungAtStart = false;
      pluginEnded();
    } else if (plugin != null) {
      plugin.end();
      plugin = null;
      pluginEnded();
    }
  }

  void killWatchdog() {
    if (watchdog != null) {
      watchdog.process.end();
      node.invariants.watchdogEnded(installation, watchdog);
      watchdog = null;
      podList = Optional.empty();
      hookedInRun = -1;
      disturbed = true;
      whenKubeletRuns(backOff(), this::startWatchdog);
    }
  }

  void delete() {
    node.trace(this + " is deleted");
    deleted = true;
    killPlugin();
    killWatchdog();
  }

  void lookSoon() {
    watchdog().ifPresent(running -> running.reconcileWithin(GATHER));
  }

  @Override
  public String toString() {
    return name;
  }

  private void startPlugin() {
    pluginRuns = true;
    pluginPid++;
    afterStartUp(() -> {
      if (defect == Defect.PLUGIN_CRASHES) {
        pluginEnded();
      } else if (hangsAtNextStart) {
        hangsAtNextStart = false;
        hungAtStart = true;
      } else {
        plugin = new SimPlugin(this);
        lookSoon();
      }
    });
  }

  private void pluginEnded() {
    pluginRuns = false;
    disturbed = true;
    lookSoon();
    whenKubeletRuns(backOff(), this::startPlugin);
  }

  private void startWatchdog() {
    hookedInRun = node.kubelet.run();
    afterStartUp(() -> watchdog = new SimWatchdog(this));
  }

  private void afterStartUp(Runnable task) {
    node.time.after(
        Duration.ofMillis(node.random.nextLong(startUp.toMillis() / 2, startUp.toMillis() + 1)),
        () -> {
          if (!deleted) {
            task.run();
          }
        });
  }

  private Duration backOff() {
    return Duration.ofMillis(node.random.nextInt(500, 20_000));
  }

  private void whenKubeletRuns(Duration delay, Runnable start) {
    node.time.after(
        delay,
        () -> {
          if (!deleted && node.kubelet.isUp()) {
            start.run();
          } else if (!deleted) {
            whenKubeletRuns(backOff(), start);
          }
        });
  }
}
