package dev.holdfast.plugin.node;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.DeviceFiles;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.Preparation;
import dev.holdfast.plugin.host.HostFiles;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * Does on the node what the pools ask for, before their lists go out, and finds what would fail an
 * Allocate. Only the inventory's loop calls it, after every scan.
 */
public final class NodePreparer {
  private final Optional<CdiSpecDirectory> specs;
  private final LinkRaiser links;
  private final WriteCheck writeCheck;
  private final HeldDeviceFiles heldFiles;

  public NodePreparer(
      Path hostRoot,
      FamilyOptions options,
      StateDirectory state,
      AllocatedDevices allocated,
      InstantSource clock) {
    specs = options.cdiDir().map(directory -> new CdiSpecDirectory(directory, state));
    links = new LinkRaiser(new HostFiles(hostRoot));
    writeCheck = new WriteCheck(clock);
    heldFiles = new HeldDeviceFiles(allocated);
  }

  /**
   * Returns why Allocate would fail, by resource. Only a pod that serves changes the node, and it
   * writes only what has changed.
   */
  public Map<String, String> prepare(List<Pool> pools, boolean serving) {
    if (serving) {
      writeSpecsAndRaiseLinks(pools);
    }
    Map<String, String> obstacles = new TreeMap<>();
    for (Pool pool : pools) {
      Consumer<String> obstacle = why -> obstacles.putIfAbsent(pool.name().toString(), why);
      for (DeviceFiles files : pool.attached(DeviceFiles.class)) {
        prepareDeviceFiles(pool, files, serving).ifPresent(obstacle);
      }
      for (Preparation.CdiSpec spec : pool.attached(Preparation.CdiSpec.class)) {
        // Each test write would make the runtime read every spec on the node again.
        Optional<String> failure =
            serving
                ? specs.flatMap(CdiSpecDirectory::failure)
                : writeCheck.run(requireNonNull(spec.file().path().getParent()));
        failure.ifPresent(obstacle);
      }
    }
    return obstacles;
  }

  private void writeSpecsAndRaiseLinks(List<Pool> pools) {
    Map<Path, NodeFile> wanted = new HashMap<>();
    List<String> interfaces = new ArrayList<>();
    for (Pool pool : pools) {
      pool.attached(Preparation.CdiSpec.class)
          .forEach(spec -> wanted.put(spec.file().path(), spec.file()));
      pool.attached(Preparation.RaiseLink.class)
          .forEach(link -> interfaces.add(link.interfaceName()));
    }
    specs.ifPresent(directory -> directory.reconcile(wanted));
    links.raiseOnce(interfaces);
  }

  private Optional<String> prepareDeviceFiles(Pool pool, DeviceFiles files, boolean serving) {
    Optional<String> failure = writeCheck.run(files.directory());
    if (serving && failure.isEmpty()) {
      heldFiles.restore(pool, files);
    }
    return failure;
  }
}
