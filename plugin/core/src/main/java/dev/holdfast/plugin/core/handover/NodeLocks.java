package dev.holdfast.plugin.core.handover;

/**
 * The two locks by which Holdfast pods on one node know of each other. A lock ends with its
 * process. Every method may block.
 */
public interface NodeLocks {
  /**
   * What a poll has found. The last two components matter only to the owner.
   *
   * @param hasSuccessor whether another process has the successor's lock
   * @param succession changes each time that lock is taken, so that the owner learns even of a
   *     successor that came and went between two polls
   */
  record State(boolean isOwner, boolean hasSuccessor, String succession) {
    public static final State NOT_OWNER = new State(false, false, "");
  }

  /** Takes the owner's lock if it is free, which gives up the successor's, and reads the state. */
  State poll();

  /**
   * Takes the successor's lock if it is free, unless this process is the owner or cannot record the
   * succession.
   */
  boolean trySucceed();

  void stopSucceeding();
}
