package dev.holdfast.plugin.node;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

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
      for (Preparation preparation : pool.preparations()) {
        Optional<String> failure =
            switch (preparation) {
              case Preparation.DeviceFiles files -> prepareDeviceFiles(pool, files, serving);
              // Each test write would make the runtime read every spec on the node again.
              case Preparation.CdiSpec(NodeFile file) ->
                  serving
                      ? specs.flatMap(CdiSpecDirectory::failure)
                      : writeCheck.run(requireNonNull(file.path().getParent()));
              case Preparation.RaiseLink _, Preparation.DefaultCpus _, Preparation.SharedCpus _ ->
                  Optional.empty();
            };
        failure.ifPresent(why -> obstacles.putIfAbsent(pool.name().toString(), why));
      }
    }
    return obstacles;
  }

  private void writeSpecsAndRaiseLinks(List<Pool> pools) {
    Map<Path, NodeFile> wanted = new HashMap<>();
    List<String> interfaces = new ArrayList<>();
    for (Pool pool : pools) {
      for (Preparation preparation : pool.preparations()) {
        switch (preparation) {
          case Preparation.CdiSpec(NodeFile file) -> wanted.put(file.path(), file);
          case Preparation.DeviceFiles _, Preparation.DefaultCpus _, Preparation.SharedCpus _ -> {}
          case Preparation.RaiseLink(String name) -> interfaces.add(name);
        }
      }
    }
    specs.ifPresent(directory -> directory.reconcile(wanted));
    links.raiseOnce(interfaces);
  }

  private Optional<String> prepareDeviceFiles(
      Pool pool, Preparation.DeviceFiles files, boolean serving) {
    Optional<String> failure = writeCheck.run(files.directory());
    if (serving && failure.isEmpty()) {
      heldFiles.restore(pool, files);
    }
    return failure;
  }
}
