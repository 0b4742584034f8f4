package dev.holdfast.simulation;

import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.watchdog.observe.DraView;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** A DRA driver, its slices, and what the kubelet does to them. */
final class SimDraDriver {
  static final String NAME = "dra:vendor.io";
  private static final Duration DELAY = Duration.ofSeconds(30);

  private final VendorNode node;
  private int process;
  private boolean running = true;
  private boolean republishes = true;
  private boolean published = true;

  SimDraDriver(VendorNode node) {
    this.node = node;
  }

  boolean isServing() {
    return running && published;
  }

  void onKubeletStart() {
    published = false;
    node.time.after(DELAY, () -> published |= running && republishes);
  }

  void loseSlices() {
    published = false;
    republishes = false;
  }

  /** The kubelet usually removes the slices of a driver that has gone. */
  void end(boolean slicesStay) {
    running = false;
    node.time.after(DELAY, () -> published &= running || slicesStay);
  }

  void restart() {
    process++;
    running = true;
    republishes = true;
    published = true;
  }

  SocketMatches sockets() {
    PluginSocket socket =
        new PluginSocket(
            Path.of("reg.sock"),
            "driver-" + process,
            Instant.EPOCH,
            running ? new PluginSocket.Answering() : new PluginSocket.Dead());
    return new SocketMatches("its name", true, List.of(socket));
  }

  DraView view() {
    List<DraView.Slice> slices =
        published ? List.of(new DraView.Slice("vendor.io", "pool", 1, 1, 2)) : List.of();
    return new DraView(slices, List.of(), Optional.empty(), Optional.empty());
  }
}
