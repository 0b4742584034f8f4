package dev.holdfast.plugin.handover;

/**
 * The two locks by which Holdfast pods on one node know of each other. A lock ends with its
 * process.
 */
public interface NodeLocks {
  /** Takes the owner's lock if it is free, and gives up the successor's. */
  boolean tryOwn();

  /** Takes the successor's lock if it is free. */
  boolean trySucceed();

  void stopSucceeding();

  /** Whether another process has the successor's lock. */
  boolean hasSuccessor();

  /**
   * Changes each time that lock is taken, so that the owner learns even of one that it never saw
   * held.
   */
  String lastSuccession();
}
