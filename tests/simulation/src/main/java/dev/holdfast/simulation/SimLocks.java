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
    return isOwner()
        ? new State(
            true, installation.successor != null, Integer.toString(installation.successions))
        : State.NOT_OWNER;
  }

  @Override
  public boolean trySucceed() {
    SimInstallation installation = plugin.pod.installation;
    if (installation.successor == null && !isOwner()) {
      installation.successor = plugin;
      // The lock needs no disk space, but the first record of a succession does.
      installation.successions +=
          installation.node.fullDisks == 0 || installation.successions > 0 ? 1 : 0;
    }
    return plugin.equals(installation.successor);
  }

  @Override
  public void stopSucceeding() {
    if (plugin.equals(plugin.pod.installation.successor)) {
      plugin.pod.installation.successor = null;
    }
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
