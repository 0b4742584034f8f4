package dev.holdfast.plugin.core.deviceplugin;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * Sends whole lists, and holds a new kubelet's first ones back until it has opened every stream.
 *
 * <p>The kubelet needs one lock to read a list, to finish Register and to admit a pod. With
 * ResourceHealthStatus, a list can hold that lock for seconds. A resource that was still
 * registering would then send its list after the kubelet had failed its pods. Lists that are sent
 * together all wait for the lock ahead of the pods.
 */
public final class ListsTogether implements ListSender {
  /** A stream that never opens must not hold the others back until the pods come. */
  static final Duration LONGEST_WAIT = Duration.ofMillis(500);

  private final LongSupplier resources;
  private final Scheduler loop;
  private final Map<Stream, DeviceList> held = new LinkedHashMap<>();
  private String kubeletRun = "";
  private boolean waiting;
  private Runnable cancelDeadline = () -> {};

  /** {@code resources} counts those that are registering or registered. */
  public ListsTogether(LongSupplier resources, Scheduler loop) {
    this.resources = resources;
    this.loop = loop;
  }

  @Override
  public void send(Stream stream, DeviceList list) {
    if (!stream.kubeletRun().equals(kubeletRun)) {
      kubeletRun = stream.kubeletRun();
      held.clear();
      waiting = true;
      cancelDeadline.run();
      cancelDeadline = loop.after(LONGEST_WAIT, this::sendHeld);
    }
    held.put(stream, list);
    if (!waiting || held.size() >= resources.getAsLong()) {
      sendHeld();
    }
  }

  @Override
  public void cancel(Stream stream) {
    held.remove(stream);
  }

  private void sendHeld() {
    waiting = false;
    held.forEach((stream, list) -> stream.write().accept(list));
    held.clear();
  }
}
