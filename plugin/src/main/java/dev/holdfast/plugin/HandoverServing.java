package dev.holdfast.plugin;

import dev.holdfast.plugin.control.NodeChecks;
import dev.holdfast.plugin.control.Pulses;
import dev.holdfast.plugin.handover.Handover;
import dev.holdfast.plugin.inventory.InventoryLoop;
import dev.holdfast.plugin.kubelet.KubeletFolder;
import dev.holdfast.plugin.kubelet.Resources;
import dev.holdfast.plugin.kubelet.Stance;
import dev.holdfast.plugin.kubelet.Timers;
import java.time.Duration;

/** Carries out what the handover decides. */
record HandoverServing(
    Resources resources,
    InventoryLoop inventory,
    NodeChecks checks,
    Pulses pulses,
    KubeletFolder folder,
    Timers timers)
    implements Handover.Serving {
  @Override
  public void prepare(Runnable then) {
    folder.removeDeadSockets();
    inventory.setServing(true, () -> timers.after(Duration.ZERO, then));
  }

  @Override
  public void take(Stance stance) {
    if (stance == Stance.YIELD) {
      inventory.setServing(false, () -> {});
    }
    resources.take(stance);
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
    return pulses.isWatched();
  }
}
