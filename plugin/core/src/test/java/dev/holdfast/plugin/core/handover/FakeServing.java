package dev.holdfast.plugin.core.handover;

import dev.holdfast.plugin.core.deviceplugin.RegistrationMode;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records the modes that it is given. */
final class FakeServing implements Handover.Serving {
  final List<RegistrationMode> modes = new CopyOnWriteArrayList<>();
  boolean settled = true;
  boolean watched = true;

  @Override
  public void prepare(Runnable then) {
    then.run();
  }

  @Override
  public void setMode(RegistrationMode mode) {
    modes.add(mode);
  }

  @Override
  public void disconnect() {}

  @Override
  public boolean isUsable() {
    return true;
  }

  @Override
  public boolean isSettled() {
    return settled;
  }

  @Override
  public boolean isWatched() {
    return watched;
  }
}
