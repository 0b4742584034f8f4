package dev.holdfast.e2e.sim;

import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.plugin.kubelet.Endpoint;
import java.util.function.Supplier;

/** One registration's socket and stream, between a process and the model kubelet. */
final class SimSocket implements Endpoint {
  final SimProcess process;
  final boolean shield;
  final boolean ours;
  final Endpoint.Listener listener;
  boolean exists = true;
  boolean closed;
  boolean streaming;
  private final ModelKubelet kubelet;
  private final String kubeletRun;
  private final Supplier<Tally> list;

  SimSocket(
      ModelKubelet kubelet,
      SimProcess process,
      boolean ours,
      boolean shield,
      Supplier<Tally> list,
      Endpoint.Listener listener) {
    this.kubelet = kubelet;
    this.kubeletRun = Integer.toString(kubelet.run());
    this.process = process;
    this.ours = ours;
    this.shield = shield;
    this.list = list;
    this.listener = listener;
  }

  @Override
  public String socketName() {
    return "ours";
  }

  @Override
  public String kubeletRun() {
    return kubeletRun;
  }

  @Override
  public boolean socketExists() {
    return exists;
  }

  @Override
  public void sendList() {
    if (streaming) {
      kubelet.receive(list.get());
    }
  }

  @Override
  public void close() {
    closed = true;
    exists = false;
    kubelet.endStream(this);
  }
}
