package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Detects a crash loop in which the plugin is back each time before {@link ProcessRule} alerts.
 *
 * @param instance the process that last answered; empty once it has exited
 * @param exits when earlier processes exited, within {@link #WINDOW}
 * @param upSince since when {@code instance} has answered; empty while it does not
 */
record CrashRule(
    Optional<String> instance, List<Instant> exits, Optional<Instant> upSince, boolean firing) {
  static final CrashRule INITIAL =
      new CrashRule(Optional.empty(), List.of(), Optional.empty(), false);

  /** The kubelet restarts a container at once only the first time in ten minutes. */
  private static final Duration WINDOW = Duration.ofMinutes(10);

  /** {@code process} is the result of {@link ProcessRule} in this evaluation. */
  CrashRule evaluate(Evaluation eval, AlertState process) {
    Optional<String> current = eval.observed.status().map(PluginStatus::getInstance);
    boolean gone = false;
    if (eval.observed.plugin() instanceof PluginView.Absent) {
      // Both containers stop when the pod does, but not at the same moment. That is no crash.
      Instant goneAt = process.since().plus(Evaluation.SETTLE);
      eval.requeueAt(goneAt);
      gone = eval.hasReached(goneAt);
    }
    if (current.isEmpty() && !gone) {
      return new CrashRule(instance, exits, Optional.empty(), firing && !eval.isPaused());
    }
    List<Instant> recent = new ArrayList<>(exits);
    recent.removeIf(at -> eval.hasReached(at.plus(WINDOW)));
    boolean exited = instance.isPresent() && !instance.equals(current);
    if (exited) {
      recent.add(eval.now);
    }
    Optional<Instant> up = current.map(_ -> exited ? eval.now : upSince.orElse(eval.now));
    if (eval.isPaused()) {
      return new CrashRule(current, List.of(), up, false);
    }
    if (exited && recent.size() > 1) {
      eval.emit(
          Reason.PLUGIN_DOWN,
          "The plugin keeps crashing: it has ended more than once in "
              + Durations.format(WINDOW)
              + ", and device pods fail while the kubelet waits to restart it. See kubectl logs"
              + " --previous -c plugin.");
      return new CrashRule(current, recent, up, true);
    }
    if (firing && up.isPresent()) {
      Instant stableAt = up.get().plus(eval.policy.nodeGrace());
      if (eval.hasReached(stableAt)) {
        String grace = Durations.format(eval.policy.nodeGrace());
        eval.emit(
            Reason.PLUGIN_RECOVERED, "The plugin has run for " + grace + " since its last crash.");
        return new CrashRule(current, recent, up, false);
      }
      eval.requeueAt(stableAt);
    }
    return new CrashRule(current, recent, up, firing);
  }
}
