package dev.holdfast.plugin.cli;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.capture.HostRoot;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.model.NodeIdentity;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.function.ToIntFunction;

/** One scan by the code that serves, with nothing stored or sent. */
record Survey(Host host, Inventory inventory, Snapshot snapshot, NodeIdentity node) {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(3);

  /** Scans, and returns the exit status that {@code use} gives. */
  static int run(Command.Subject subject, ConfigLoader loader, ToIntFunction<Survey> use)
      throws UsageException {
    InstantSource clock = new MonotonicClock();
    try (HostRoot root = HostRoot.open(subject.hostRoot());
        Host host = new Host(root.files(), clock, READ_TIMEOUT)) {
      NodeIdentity node = root.node().orElse(subject.own()).overriddenBy(subject.given());
      Inventory inventory =
          new Inventory(
              subject.config().forNode(node.name()),
              loader,
              host,
              AllocatedDevices.NONE,
              () -> true,
              _ -> Storage.NONE,
              clock);
      node.labels().ifPresent(inventory::setLabels);
      return use.applyAsInt(new Survey(host, inventory, inventory.refresh(), node));
    } catch (IOException e) {
      throw new UsageException(
          "the host root "
              + Text.quote(subject.hostRoot().toString())
              + " is not a folder or a capture ("
              + Text.oneLine(Text.shorten(Text.cause(e), 300))
              + "); give --host-root the folder that holds sys and dev, or a file that capture"
              + " wrote");
    }
  }
}
