package dev.holdfast.plugin.tools;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.capture.HostRoot;
import dev.holdfast.plugin.capture.NodeIdentity;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.settings.Families;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.function.ToIntFunction;

/** One scan by the code that serves, with nothing stored or sent. */
record Survey(Host host, ConfiguredPools config, Snapshot snapshot, NodeIdentity node) {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(3);

  /** Scans, and returns the exit status that {@code use} gives. */
  static int run(Tool.Subject subject, ToIntFunction<Survey> use) throws UsageException {
    InstantSource clock = new MonotonicClock();
    try (HostRoot root = HostRoot.open(subject.hostRoot());
        Host host = new Host(root.files(), clock, READ_TIMEOUT)) {
      NodeIdentity node = root.node().orElse(subject.own()).overriddenBy(subject.given());
      ConfiguredPools config =
          new ConfiguredPools(
              subject.config().forNode(node.name()),
              Families.loader(subject.families()),
              host,
              _ -> Storage.NONE,
              clock);
      node.labels().ifPresent(config::setLabels);
      Inventory inventory =
          new Inventory(
              config.parts(), AllocatedDevices.NONE, () -> true, _ -> Storage.NONE, clock);
      return use.applyAsInt(new Survey(host, config, inventory.refresh(), node));
    } catch (IOException e) {
      throw new UsageException(
          "the host root "
              + Text.quote(subject.hostRoot().toString())
              + " is not a directory or a capture ("
              + Text.oneLine(Text.shorten(Text.cause(e), 300))
              + "); give --host-root the directory that holds sys and dev, or a file that capture"
              + " wrote");
    }
  }
}
