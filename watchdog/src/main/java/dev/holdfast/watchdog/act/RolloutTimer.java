package dev.holdfast.watchdog.act;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Ends a rollout for which the DaemonSet controller has lost its timer.
 *
 * <p>The controller keeps one timer for minReadySeconds per DaemonSet. When two pods turn Ready
 * close together, it leaves the second one's old pod until some pod changes. So the new pod says
 * when its time is up, and the old pod's watchdog then exits, which is such a change. That needs no
 * permission in the API.
 */
public final class RolloutTimer {
  /** How the new pod tells the old one. It ends with the process that has raised it. */
  public interface Signal {
    void set(boolean raised);

    boolean isRaisedByAnother();
  }

  /** The controller acts a second after minReadySeconds, and the old pod needs one to stop. */
  private static final Duration MARGIN = Duration.ofSeconds(3);

  private static final Duration LOOK = Duration.ofSeconds(1);

  private record Serving(String plugin, Instant since) {}

  private final Duration minReady;
  private final Signal signal;
  private Optional<Serving> serving = Optional.empty();
  private boolean sawItLowered;

  public RolloutTimer(Duration minReady, Signal signal) {
    this.minReady = minReady;
    this.signal = signal;
  }

  /** Returns whether this is the old pod's watchdog, and must exit. */
  public boolean update(Observation observed, boolean passedGate) {
    boolean isNew = observed.hasRole(Role.ROLE_SUCCESSOR) || observed.hasRole(Role.ROLE_STANDBY);
    // Without a kubelet, the controller hears of neither pod.
    Optional<String> plugin =
        observed
            .status()
            .filter(status -> isNew && passedGate && status.getReady())
            .filter(_ -> !observed.kubelet().isDown())
            .map(PluginStatus::getInstance);
    if (!plugin.equals(serving.map(Serving::plugin))) {
      serving = plugin.map(instance -> new Serving(instance, observed.now()));
    }
    signal.set(
        serving
            .filter(each -> Durations.elapsed(each.since(), minReady.plus(MARGIN), observed.now()))
            .isPresent());
    if (isNew || observed.status().isEmpty()) {
      return false;
    }
    // The watchdog that the kubelet starts in this one's place must not exit again.
    boolean raised = signal.isRaisedByAnother();
    sawItLowered |= !raised;
    return raised && sawItLowered;
  }

  /** When to update again; empty while this pod is alone on the node. */
  public static Optional<Duration> dueIn(Observation observed) {
    return observed.status().filter(each -> each.getRole() != Role.ROLE_OWNER).map(_ -> LOOK);
  }
}
