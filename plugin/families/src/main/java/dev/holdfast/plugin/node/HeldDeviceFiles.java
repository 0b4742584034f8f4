package dev.holdfast.plugin.node;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.DeviceFiles;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the files of held devices again when they are missing. The replaced SR-IOV plugin deletes
 * them as it exits, and Multus needs them whenever a pod's sandbox is made anew.
 */
final class HeldDeviceFiles {
  private static final Logger LOG = LoggerFactory.getLogger(HeldDeviceFiles.class);

  /** What a pool was last checked against. Deleting a file changes its directory's identity. */
  private record Checked(Optional<String> directory, Devices devices) {}

  private final AllocatedDevices allocated;
  private final Map<ResourceName, Checked> checked = new HashMap<>();

  HeldDeviceFiles(AllocatedDevices allocated) {
    this.allocated = allocated;
  }

  void restore(Pool pool, DeviceFiles files) {
    Checked current = new Checked(Directories.identity(files.directory()), pool.devices());
    if (current.equals(checked.put(pool.name(), current))) {
      return;
    }
    try {
      List<String> ids =
          allocated.held().stream()
              .filter(held -> held.resource().equals(pool.name().toString()))
              .flatMap(held -> held.ids().stream())
              .distinct()
              .filter(id -> Files.notExists(files.directory().resolve(files.nameOf().apply(id))))
              .filter(pool::offers)
              .toList();
      for (NodeFile file :
          ids.isEmpty() ? List.<NodeFile>of() : pool.allocator().unguarded().answer(ids).files()) {
        file.write();
        LOG.info("Wrote {} again, for a device that a pod holds", file.path());
      }
    } catch (IOException e) {
      LOG.debug("{}: the files of held devices were not checked: {}", pool.name(), Text.cause(e));
    }
  }
}
