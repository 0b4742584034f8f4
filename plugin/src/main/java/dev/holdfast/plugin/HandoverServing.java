package dev.holdfast.plugin;

import dev.holdfast.plugin.control.Heartbeats;
import dev.holdfast.plugin.control.NodeChecks;
import dev.holdfast.plugin.deviceplugin.KubeletDirectory;
import dev.holdfast.plugin.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.deviceplugin.Resources;
import dev.holdfast.plugin.deviceplugin.Scheduler;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.inventory.InventoryLoop;

/** Carries out what the handover decides. */
record HandoverServing(
    Resources resources,
    InventoryLoop inventory,
    NodeChecks checks,
    Heartbeats heartbeats,
    KubeletDirectory directory,
    Scheduler scheduler)
    implements Handover.Serving {
  @Override
  public void prepare(Runnable then) {
    directory.removeDeadSockets();
    inventory.setServing(true, () -> scheduler.execute(then));
  }

  @Override
  public void setMode(RegistrationMode mode) {
    if (mode == RegistrationMode.YIELD) {
      inventory.setServing(false, () -> {});
    }
    resources.setMode(mode);
  }

  @Override
  public void disconnect() {
    inventory.setServing(false, () -> {});
    resources.disconnect();
  }

  @Override
  public boolean isUsable() {
    return resources.snapshot().isUsable() && checks.takeoverObstacle().isEmpty();
  }

  @Override
  public boolean isSettled() {
    return resources.areSettled();
  }

  @Override
  public boolean isWatched() {
    return heartbeats.isWatched();
  }
}
