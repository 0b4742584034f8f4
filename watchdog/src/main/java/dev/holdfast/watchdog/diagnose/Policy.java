package dev.holdfast.watchdog.diagnose;

import java.time.Duration;

/**
 * The operator's thresholds.
 *
 * @param repairs false to report and change nothing
 * @param canDeletePod whether another vendor's plugin may have its pod deleted
 */
public record Policy(
    boolean repairs,
    boolean canDeletePod,
    Duration nodeGrace,
    Duration startupGrace,
    Duration frozenAfter,
    int reregisterLimit) {}
