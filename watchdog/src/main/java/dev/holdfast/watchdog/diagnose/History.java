package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.ConfigFileStatus;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What one diagnosis hands to the next. */
public final class History {
  /** The history of the plugin as a whole. */
  record Plugin(AlertState episode, int missedProbes, CrashRule crashes) {}

  final Instant started;
  final Map<String, ResourceHistory> tracks;
  final Plugin plugin;
  final Map<Symptom, AlertState> nodeFaults;
  final boolean budgetSpentSaid;
  final Optional<Map<String, ConfigFileStatus>> configFiles;

  History(
      Instant started,
      Map<String, ResourceHistory> tracks,
      Plugin plugin,
      Map<Symptom, AlertState> nodeFaults,
      boolean budgetSpentSaid,
      Optional<Map<String, ConfigFileStatus>> configFiles) {
    this.started = started;
    this.tracks = Collections.unmodifiableMap(new TreeMap<>(tracks));
    this.plugin = plugin;
    this.nodeFaults = nodeFaults;
    this.budgetSpentSaid = budgetSpentSaid;
    this.configFiles = configFiles;
  }

  public static History startingAt(Instant now) {
    return new History(
        now,
        Map.of(),
        new Plugin(AlertState.QUIET, 0, CrashRule.NEW),
        Map.of(),
        false,
        Optional.empty());
  }
}
