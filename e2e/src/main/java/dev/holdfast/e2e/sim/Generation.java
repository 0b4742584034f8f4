package dev.holdfast.e2e.sim;

/** How a kubelet treats two registrations of one name. */
enum Generation {
  /** 1.23 and 1.24: the end of an older stream is harmless, and options are never asked for. */
  BY_IDENTITY,
  /** 1.25 to 1.36: one client per name, which the end of any stream closes. */
  ONE_SLOT,
  /** Later: all are kept, and devices turn unhealthy when the last one goes. */
  ALL_KEPT
}
