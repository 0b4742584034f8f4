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
 * A plugin that keeps ending, though it is back each time within the grace.
 *
 * @param instance the process that last answered
 * @param ends when earlier processes were first missed, within the window
 * @param upSince since when {@code instance} has answered; empty while none does
 * @param alerting whether the alert is open
 */
record CrashRule(String instance, List<Instant> ends, Optional<Instant> upSince, boolean alerting) {
  static final CrashRule NEW = new CrashRule("", List.of(), Optional.empty(), false);

  /** The kubelet restarts a container at once only the first time in ten minutes. */
  static final Duration WINDOW = Duration.ofMinutes(10);

  /** {@code process} is the history of the plugin as a whole, with this look in it. */
  CrashRule judge(Evaluation round, AlertState process) {
    String now = round.seen.status().map(PluginStatus::getInstance).orElse("");
    // Both containers stop when the pod does, and not at the same moment.
    boolean gone =
        round.seen.plugin() instanceof PluginView.Absent
            && round.hasLasted(process, Evaluation.HOLD);
    if (now.isEmpty() && !gone) {
      return new CrashRule(instance, ends, Optional.empty(), alerting && !round.isPaused());
    }
    List<Instant> recent = new ArrayList<>(ends);
    recent.removeIf(at -> Durations.elapsed(at, WINDOW, round.now));
    boolean ended = !instance.isEmpty() && !instance.equals(now);
    if (ended) {
      recent.add(round.now);
    }
    Optional<Instant> up =
        gone ? Optional.empty() : upSince.filter(_ -> !ended).or(() -> Optional.of(round.now));
    if (round.isPaused()) {
      return new CrashRule(now, List.of(), up, false);
    }
    if (ended && recent.size() > 1) {
      round.tell(
          Reason.PLUGIN_DOWN,
          "The plugin keeps crashing: it has ended more than once in "
              + Durations.format(WINDOW)
              + ", and device pods fail while the kubelet waits to restart it. See kubectl logs"
              + " --previous -c plugin.");
      return new CrashRule(now, recent, up, true);
    }
    boolean over =
        alerting
            && up.filter(since -> round.isDue(since.plus(round.policy.nodeGrace()))).isPresent();
    if (over) {
      round.tell(
          Reason.PLUGIN_RECOVERED,
          "The plugin has run for "
              + Durations.format(round.policy.nodeGrace())
              + " since its last crash.");
    }
    return new CrashRule(now, recent, up, alerting && !over);
  }
}
