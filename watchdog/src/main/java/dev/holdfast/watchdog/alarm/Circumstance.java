package dev.holdfast.watchdog.alarm;

/** What a rule knows about one finding that calls for another grace than the table's. */
public enum Circumstance {
  /** A list is on its way to the kubelet. */
  LIST_ON_ITS_WAY(Grace.REGISTRATION),
  /** The only evidence is the Node, which trails the kubelet by up to 10 s. */
  NODE_TRAILS(Grace.NODE),
  /** The pod has handed over, and its plugin ends a moment before its watchdog. */
  POD_MAY_STOP(Grace.NODE),
  /** A link may still be coming up, or a plugin may be starting. */
  MAY_SETTLE(Grace.NODE),
  /** VFs have gone from a PF that is still there, as they do while someone rebinds them. */
  VFS_MAY_RETURN(Grace.RECONFIGURATION),
  DRA_DRIVER(Grace.DRA),
  /**
   * The state directory cannot be written, so the previous watchdog may have had this alarm open
   * without storing it. The fault gets no new grace.
   */
  MAY_BE_OLD(Grace.NONE);

  final Grace grace;

  Circumstance(Grace grace) {
    this.grace = grace;
  }
}
