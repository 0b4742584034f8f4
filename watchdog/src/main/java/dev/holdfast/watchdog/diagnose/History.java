package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.ConfigFileStatus;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * What one diagnosis hands to the next. Only this package reads it.
 *
 * @param started when the watchdog started
 * @param missedProbes how many probes in a row the plugin has not answered
 * @param podDeletions when each third-party pod was last to be deleted
 * @param configFiles empty until the plugin has reported them once
 */
public record History(
    Instant started,
    AlertState process,
    int missedProbes,
    CrashRule crashes,
    Map<String, ResourceHistory> resources,
    Map<Symptom, AlertState> nodeFaults,
    boolean budgetSpentReported,
    Map<PodSelector, Instant> podDeletions,
    Optional<Map<String, ConfigFileStatus>> configFiles) {
  public static History startingAt(Instant now) {
    return new History(
        now,
        AlertState.INITIAL,
        0,
        CrashRule.INITIAL,
        Map.of(),
        Map.of(),
        false,
        Map.of(),
        Optional.empty());
  }
}
