package dev.holdfast.simulation;

import dev.holdfast.plugin.core.handover.NodeLocks;

/** One plugin's use of its installation's two locks. */
record SimLocks(SimPlugin plugin) implements NodeLocks {
  @Override
  public State poll() {
    SimRelease release = plugin.pod.release;
    if (release.owner == null) {
      release.owner = plugin;
      stopSucceeding();
    }
    return isOwner()
        ? new State(true, release.successor != null, Integer.toString(release.successions))
        : State.NOT_OWNER;
  }

  @Override
  public boolean trySucceed() {
    SimRelease release = plugin.pod.release;
    if (release.successor == null && !isOwner()) {
      release.successor = plugin;
      // The lock needs no disk space, but the first record of a succession does.
      release.successions += release.node.fullDisks == 0 || release.successions > 0 ? 1 : 0;
    }
    return plugin.equals(release.successor);
  }

  @Override
  public void stopSucceeding() {
    if (plugin.equals(plugin.pod.release.successor)) {
      plugin.pod.release.successor = null;
    }
  }

  boolean isOwner() {
    return plugin.equals(plugin.pod.release.owner);
  }

  void drop() {
    stopSucceeding();
    if (isOwner()) {
      plugin.pod.release.owner = null;
    }
  }
}
