package dev.holdfast.simulation;

import dev.holdfast.plugin.core.deviceplugin.Endpoint;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One registration's socket and stream, between a process and the model kubelet. */
final class SimSocket implements Endpoint {
  final String resource;
  final SimProcess process;
  final boolean decoy;

  /** Null if the socket is another vendor's plugin's. */
  final @Nullable SimPlugin plugin;

  final Endpoint.Listener listener;
  boolean exists = true;
  boolean closed;
  boolean streaming;
  boolean sent;
  int unhealthy;
  private final ModelKubelet kubelet;
  private final String kubeletRun;
  private final Supplier<List<String>> list;

  SimSocket(
      ModelKubelet kubelet,
      String resource,
      SimProcess process,
      @Nullable SimPlugin plugin,
      boolean decoy,
      Supplier<List<String>> list,
      Endpoint.Listener listener) {
    this.kubelet = kubelet;
    this.kubeletRun = Integer.toString(kubelet.run());
    this.resource = resource;
    this.process = process;
    this.plugin = plugin;
    this.decoy = decoy;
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
  public boolean wasAskedForOptions() {
    return kubelet.generation != Generation.BY_IDENTITY;
  }

  @Override
  public void sendList() {
    if (streaming) {
      kubelet.resource(resource).receive(list.get(), unhealthy, /* first= */ !sent);
      sent = true;
    }
  }

  @Override
  public void close() {
    closed = true;
    exists = false;
    kubelet.endStream(this);
  }
}
