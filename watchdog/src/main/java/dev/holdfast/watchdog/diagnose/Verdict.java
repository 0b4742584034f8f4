package dev.holdfast.watchdog.diagnose;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The outcome of one diagnosis.
 *
 * @param pluginAlert a fault of the plugin as a whole that has been announced and is not over
 * @param lookAgain how soon something falls due; empty if the regular poll will do
 */
public record Verdict(
    History history,
    List<Finding> findings,
    Optional<Symptom> pluginAlert,
    List<Action> actions,
    List<Notice> notices,
    List<Repair> repairs,
    Optional<Duration> lookAgain) {}
