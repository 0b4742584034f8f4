package dev.holdfast.watchdog.alarm;

import dev.holdfast.common.time.Durations;
import java.time.Duration;

/** How long a fault may last before it raises an alarm. */
enum Grace {
  NONE,
  /** The plugin and the kubelet are not asked at the same instant, so a fault is seen twice. */
  SECOND_LOOK,
  /** A starting kubelet shows counts that do not last. */
  SETTLE,
  /** A write that fails once is tried again within this time. */
  RETRY,
  /**
   * Leaves the plugin time for its own retries, and a busy kubelet time to read a list. To register
   * again meanwhile would only give it one more to read.
   */
  REGISTRATION,
  /** Creating VFs takes a port's link down for seconds, and rebinding one takes it away. */
  RECONFIGURATION,
  FROZEN,
  NODE,
  /**
   * A kubelet deletes the slices when it starts, and the usual library waits 30 s to publish them.
   */
  DRA,
  /** A rollout takes about 20 s on a node, and longer on a slow one. */
  ROLLOUT;

  Duration length(Policy policy) {
    return switch (this) {
      case NONE -> Duration.ZERO;
      case SECOND_LOOK -> Engine.SECOND_LOOK;
      case SETTLE -> Engine.SETTLE;
      case RETRY -> Durations.min(Duration.ofSeconds(3), policy.nodeGrace());
      case REGISTRATION -> Durations.min(Duration.ofSeconds(10), policy.nodeGrace());
      case RECONFIGURATION -> policy.nodeGrace().dividedBy(2);
      case FROZEN -> policy.frozenAfter();
      case NODE -> policy.nodeGrace();
      case DRA -> policy.thirdParty().draGrace();
      case ROLLOUT -> Duration.ofMinutes(5);
    };
  }
}
