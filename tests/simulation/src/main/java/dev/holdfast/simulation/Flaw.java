package dev.holdfast.simulation;

/** A wrong behaviour, put in to show that a check can fail. */
public enum Flaw {
  NONE,
  /** No alert comes from a state of waiting, such as a kubelet that does not answer. */
  WAITS_WITHOUT_END,
  /** A new watchdog knows nothing of the last one's alarms. */
  FORGETS_ALARMS,
  /** /proc shows no runnable thread of a plugin that waits for a CPU. */
  TAKES_STARVED_FOR_FROZEN,
  /** A device is free if the pod-resources API lists no pod with it. */
  TRUSTS_THE_LIST,
  /** A write that has failed is not repeated. */
  WRITES_ONCE,
  /** No postStart hook holds a new pod back. */
  NO_HOOK,
  /** A reconnect registers the plugin's own path, and not a new link. */
  REUSES_THE_PATH,
  /** A reconnect that has failed is forgotten. */
  IGNORES_A_FAILED_DIAL,
  /** Any empty resource is taken for a lost one. */
  IGNORES_THE_CHECKPOINT,
  /** A new watchdog takes a plugin for well until its own first call has timed out. */
  TRUSTS_A_FROZEN_PLUGIN,
  /** holdfast-boot ends its stream without a failing registration first. */
  NO_DECOY,
  /** The plugin is not registered again after holdfast-boot has left. */
  NOT_REGISTERED_AGAIN,
  /** As in eda5162, holdfast-boot's timeout runs while the API server is away. */
  TIMES_OUT_FROM_ITS_START,
  /** As in eda5162, a checkpoint that is newer than the plugin's stop means another plugin. */
  COMPARES_FILE_TIMES,
  /** As in eda5162, the pools of an installation that was removed are listed. */
  IGNORES_A_REMOVAL,
  /** The Node is left to the kubelet's reports. */
  NO_SYNC,
  /** A restart forgets the last good version of each pool. */
  FORGETS_LAST_GOOD,

  /** As in eda5162, only a VF's address and an exclusive CPU have an owner. */
  OWNS_BY_ADDRESS,

  /** As in eda5162 without a reboot, a container restarts with whatever answer it has. */
  NEVER_CHECKS_ANSWERS
}
