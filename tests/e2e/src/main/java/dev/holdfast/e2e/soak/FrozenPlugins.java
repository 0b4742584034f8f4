package dev.holdfast.e2e.soak;

import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.Holdfast;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * The plugins that the soak has frozen. One whose watchdog is down can block the kubelet, which
 * then cannot restart that watchdog. Only an operator can end that, by killing the plugin.
 */
final class FrozenPlugins {
  private static final Duration OPERATOR_DELAY = Duration.ofMinutes(1);

  private final SoakConfig config;
  private final Map<ProcessHandle, Instant> frozenAt = new HashMap<>();
  private int killed;

  FrozenPlugins(SoakConfig config) {
    this.config = config;
  }

  void add(ProcessHandle plugin) {
    frozenAt.putIfAbsent(plugin, Instant.now());
  }

  /** How many needed the operator. */
  int killed() {
    return killed;
  }

  /** Kills those whose watchdog has not come back, and says whether all that are left have one. */
  boolean killUnwatched() {
    frozenAt.keySet().removeIf(plugin -> !plugin.isAlive());
    for (Map.Entry<ProcessHandle, Instant> entry : frozenAt.entrySet()) {
      ProcessHandle plugin = entry.getKey();
      if (!hasWatchdog(plugin)) {
        if (Durations.elapsed(entry.getValue(), OPERATOR_DELAY, Instant.now())) {
          plugin.destroyForcibly();
          plugin.onExit().join();
          killed++;
        }
        return false;
      }
    }
    return true;
  }

  private boolean hasWatchdog(ProcessHandle plugin) {
    return config.releases().stream()
        .flatMap(release -> release.processes("watchdog").stream())
        .map(Holdfast::podOf)
        .anyMatch(Holdfast.podOf(plugin)::equals);
  }
}
