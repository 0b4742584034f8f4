package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ProcessSample;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What has been seen of the plugin's processes.
 *
 * @param lastAnswer the last status of any of them
 * @param roleSince since when that process has answered in that role
 * @param silence present while the plugin does not answer
 * @param exits when processes that had answered were found to have ended, within {@link
 *     #CRASH_WINDOW}
 * @param lastExited the last of those processes
 */
record PluginHistory(
    Optional<PluginStatus> lastAnswer,
    Instant roleSince,
    Optional<Silence> silence,
    List<Instant> exits,
    String lastExited) {
  static final PluginHistory NONE =
      new PluginHistory(Optional.empty(), Instant.EPOCH, Optional.empty(), List.of(), "");

  /** The kubelet restarts a container at once only the first time in ten minutes. */
  static final Duration CRASH_WINDOW = Duration.ofMinutes(10);

  // One look can fall between two turns of a thread that is starved.
  private static final int IDLE_LOOKS = 3;

  /**
   * A time in which one process has given no sign of life.
   *
   * @param first what /proc said of it at the start
   * @param idleLooks in how many looks in a row none of its threads was runnable
   */
  record Silence(
      PluginView view,
      Instant since,
      Optional<ProcessSample> first,
      int idleLooks,
      boolean wasRunnable,
      Duration cpuUsed) {
    /** Whether it is stopped or blocked, or has had this much CPU time and still not answered. */
    boolean hangs(Duration enough) {
      return isIdle() || cpuUsed.compareTo(enough) >= 0;
    }

    boolean isIdle() {
      return idleLooks >= IDLE_LOOKS;
    }
  }

  PluginHistory next(Observation observed) {
    Instant now = observed.now();
    Optional<PluginStatus> answer = observed.status();
    Optional<Silence> nextSilence =
        answer.isPresent() || observed.isWatchdogOnly()
            ? Optional.empty()
            : Optional.of(silence(observed));
    String last = lastAnswer.map(PluginStatus::getInstance).orElse(lastExited);
    // Both containers stop when the pod does, but not at the same moment. That is no crash.
    boolean gone =
        answer
            .map(status -> !status.getInstance().equals(last))
            .orElse(
                nextSilence
                    .filter(quiet ->
                        quiet.view() instanceof PluginView.Absent
                            && Durations.elapsed(quiet.since(), Engine.SETTLE, now))
                    .isPresent());
    List<Instant> recent = new ArrayList<>(exits);
    recent.removeIf(at -> Durations.elapsed(at, CRASH_WINDOW, now));
    if (gone && !last.equals(lastExited)) {
      recent.add(now);
    }
    boolean same =
        answer.isEmpty()
            || (!gone
                && answer.map(PluginStatus::getRole).equals(lastAnswer.map(PluginStatus::getRole)));
    return new PluginHistory(
        answer.or(() -> lastAnswer),
        same ? roleSince : now,
        nextSilence,
        recent,
        gone ? last : lastExited);
  }

  private Silence silence(Observation observed) {
    Optional<ProcessSample> sample = observed.process();
    Silence last =
        silence
            .filter(old ->
                old.view().equals(observed.plugin())
                    && old.first().map(ProcessSample::pid).equals(sample.map(ProcessSample::pid)))
            .orElse(
                new Silence(observed.plugin(), observed.now(), sample, 0, false, Duration.ZERO));
    return new Silence(
        last.view(),
        last.since(),
        last.first(),
        observed.isPluginRunnable() ? 0 : last.idleLooks() + 1,
        last.wasRunnable() || observed.isPluginRunnable(),
        sample.map(now -> now.cpu().minus(last.first().orElseThrow().cpu())).orElse(Duration.ZERO));
  }
}
