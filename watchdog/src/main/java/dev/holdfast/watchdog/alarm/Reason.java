package dev.holdfast.watchdog.alarm;

/** The reasons of the events, and whether each is a Warning. They are a public contract. */
public enum Reason {
  REREGISTERED("Reregistered", false),
  RESOURCE_RESTORED("ResourceRestored", false),
  CONFIG_APPLIED("ConfigApplied", false),
  PLUGIN_RECOVERED("PluginRecovered", false),
  RESOURCE_LOST("ResourceLost", true),
  DEVICES_MISSING("DevicesMissing", true),
  NODE_STATUS_STALE("NodeStatusStale", true),
  RESOURCE_CONTESTED("ResourceContested", true),
  RESOURCE_WITHDRAWN("ResourceWithdrawn", true),
  PLUGIN_DOWN("PluginDown", true),
  PLUGIN_RESTARTED("PluginRestarted", true),
  PLUGIN_RECONNECTED("PluginReconnected", true),
  REPAIR_BUDGET_SPENT("RepairBudgetSpent", true),
  CONFIG_REJECTED("ConfigRejected", true),
  ALLOCATE_FAILING("AllocateFailing", true),
  PLUGIN_DEGRADED("PluginDegraded", true),
  PLUGIN_STARTED_LATE("PluginStartedLate", true),
  ROLLOUT_STALLED("RolloutStalled", true),
  PODS_KEPT("PodsKept", false),
  BOOT_INCOMPLETE("BootIncomplete", true),
  STALE_ALLOCATION("StaleAllocation", true),
  DEVICE_HELD_TWICE("DeviceHeldTwice", true),
  PINNED_LATE("PinnedLate", true),
  /** The only event on a pod. */
  DEVICE_FAILED("DeviceFailed", true);

  private final String text;
  private final boolean warning;

  Reason(String text, boolean warning) {
    this.text = text;
    this.warning = warning;
  }

  public String text() {
    return text;
  }

  public boolean isWarning() {
    return warning;
  }
}
