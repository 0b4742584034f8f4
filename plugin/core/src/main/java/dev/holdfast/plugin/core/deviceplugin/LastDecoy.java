package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.proto.control.Obstacle;

/** Waits for the decoy of a process that is leaving. It is not repeated, however it ends. */
record LastDecoy(Runnable ended) implements Endpoint.Listener {
  @Override
  public void decoyRefused(Endpoint endpoint) {
    ended.run();
  }

  @Override
  public void failed(Endpoint endpoint, Obstacle obstacle, String detail) {
    ended.run();
  }

  @Override
  public void streamOpened(Endpoint endpoint) {
    ended.run();
  }

  @Override
  public void streamEnded(Endpoint endpoint) {}
}
