package dev.holdfast.plugin;

import dev.holdfast.common.node.NodePaths;
import dev.holdfast.plugin.cli.Command;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.node.HostChecks;
import dev.holdfast.plugin.node.NodePreparer;
import dev.holdfast.plugin.pinning.Pinner;
import dev.holdfast.plugin.settings.Families;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Builds what holdfast-plugin gives to the core. */
final class PluginParts {
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(1);

  private PluginParts() {}

  static Parts of(Command.Serve settings, Parts.Context core) {
    NodePaths paths = settings.paths();
    Host host = new Host(paths.hostRoot(), core.clock(), READ_TIMEOUT);
    List<Preparer> preparers = new ArrayList<>();
    preparers.add(
        new HostChecks(
            host,
            new NodePreparer(
                paths.hostRoot(),
                settings.families(),
                core.state(),
                core.kubelet(),
                core.clock())));
    if (settings.families().cpuPinning()) {
      preparers.add(
          Pinner.start(
              settings.nriSocket(),
              paths.pluginDir(),
              core.ownsNode(),
              core.clock(),
              core.statusChanged()));
    }
    return new ConfiguredPools(
            settings.config(),
            Families.loader(settings.families()),
            host,
            core.state()::open,
            core.clock())
        .parts()
        .with(preparers);
  }
}
