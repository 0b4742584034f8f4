package dev.holdfast.plugin.node;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.model.NodeFile;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the files of held devices again when they are missing. The replaced SR-IOV plugin deletes
 * them as it exits, and Multus needs them whenever a pod's sandbox is made anew.
 */
final class HeldDeviceFiles {
  private static final Logger LOG = LoggerFactory.getLogger(HeldDeviceFiles.class);

  private final AllocatedDevices holders;
  private final Map<ResourceName, Object> complete = new HashMap<>();

  HeldDeviceFiles(AllocatedDevices holders) {
    this.holders = holders;
  }

  void restore(Pool pool, Preparation.DeviceFiles files) {
    // Deleting a file changes its directory.
    Object seen = List.of(Directories.identity(files.directory()), pool.devices());
    if (seen.equals(complete.put(pool.name(), seen))) {
      return;
    }
    try {
      List<String> ids =
          holders.held().stream()
              .filter(held -> held.resource().equals(pool.name().toString()))
              .flatMap(held -> held.ids().stream())
              .distinct()
              .filter(id -> Files.notExists(files.directory().resolve(files.nameOf().apply(id))))
              .filter(pool::offers)
              .toList();
      for (NodeFile file : ids.isEmpty() ? List.<NodeFile>of() : pool.allocate(ids).files()) {
        file.write();
        LOG.info("Wrote {} again, for a device that a pod holds", file.path());
      }
    } catch (IOException e) {
      LOG.debug("{}: the files of held devices were not checked: {}", pool.name(), Text.cause(e));
    }
  }
}
