package dev.holdfast.watchdog.diagnose;

import java.time.Duration;

/**
 * The operator's settings for diagnosis.
 *
 * @param repairs false to report only
 * @param canDeletePod whether the pod of a third-party plugin may be deleted
 * @param nodeGrace how long a fault may last before it alerts, unless its rule is quicker
 */
public record Policy(
    boolean repairs,
    boolean canDeletePod,
    Duration nodeGrace,
    Duration startupGrace,
    Duration frozenAfter,
    int reregisterLimit) {}
