package dev.holdfast.simulation;

import dev.holdfast.plugin.core.handover.NodeLocks;

/** One plugin's use of its installation's two locks. */
record SimLocks(SimPlugin plugin) implements NodeLocks {
  @Override
  public State poll() {
    SimInstallation installation = plugin.pod.installation;
    if (installation.owner == null) {
      installation.owner = plugin;
      stopSucceeding();
    }
    if (isOwner()) {
      var _ = reserveRecord();
    }
    return isOwner()
        ? new State(
            true, installation.successor != null, Integer.toString(installation.successions))
        : State.NOT_OWNER;
  }

  @Override
  public boolean trySucceed() {
    SimInstallation installation = plugin.pod.installation;
    if (installation.successor == null && !isOwner() && reserveRecord()) {
      installation.successor = plugin;
      installation.successions++;
    }
    return plugin.equals(installation.successor);
  }

  @Override
  public void stopSucceeding() {
    if (plugin.equals(plugin.pod.installation.successor)) {
      plugin.pod.installation.successor = null;
    }
  }

  /** The lock needs no disk space, but the file's first record does. */
  private boolean reserveRecord() {
    SimInstallation installation = plugin.pod.installation;
    installation.hasLockRecord |= installation.node.fullDisks == 0;
    return installation.hasLockRecord;
  }

  boolean isOwner() {
    return plugin.equals(plugin.pod.installation.owner);
  }

  void drop() {
    stopSucceeding();
    if (isOwner()) {
      plugin.pod.installation.owner = null;
    }
  }
}
