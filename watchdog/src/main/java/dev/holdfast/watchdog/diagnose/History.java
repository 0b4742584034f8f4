package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.ConfigFileStatus;
import java.time.Instant;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** What one diagnosis hands to the next. */
public final class History {
  final Instant started;
  final Map<String, Track> tracks;
  final Episode plugin;
  final int missedProbes;
  final boolean budgetSpentSaid;
  final Optional<Map<String, ConfigFileStatus>> configFiles;

  History(
      Instant started,
      Map<String, Track> tracks,
      Episode plugin,
      int missedProbes,
      boolean budgetSpentSaid,
      Optional<Map<String, ConfigFileStatus>> configFiles) {
    this.started = started;
    this.tracks = Collections.unmodifiableMap(new TreeMap<>(tracks));
    this.plugin = plugin;
    this.missedProbes = missedProbes;
    this.budgetSpentSaid = budgetSpentSaid;
    this.configFiles = configFiles;
  }

  public static History startingAt(Instant now) {
    return new History(now, Map.of(), Episode.QUIET, 0, false, Optional.empty());
  }
}
