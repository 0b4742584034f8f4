package dev.holdfast.plugin.node;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.model.NodeFile;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Does on the node what the pools ask for, before their lists go out. For the inventory's thread.
 */
public final class NodePreparer {
  private final Optional<CdiSpecDirectory> specs;
  private final LinkRaiser links;

  public NodePreparer(Path hostRoot, FamilyOptions options, StateDirectory state) {
    specs = options.cdiDir().map(directory -> new CdiSpecDirectory(directory, state));
    links = new LinkRaiser(new HostFiles(hostRoot));
  }

  /** Called after every scan. It writes only what has changed, and logs what it cannot do. */
  public void prepare(List<Pool> pools) {
    Map<Path, NodeFile> wanted = new HashMap<>();
    List<String> interfaces = new ArrayList<>();
    for (Pool pool : pools) {
      for (Preparation preparation : pool.preparations()) {
        switch (preparation) {
          case Preparation.CdiSpec(NodeFile file) -> wanted.put(file.path(), file);
          case Preparation.DeviceFiles _ -> {}
          case Preparation.RaiseLink(String name) -> interfaces.add(name);
        }
      }
    }
    specs.ifPresent(directory -> directory.keep(wanted));
    links.raiseOnce(interfaces);
  }

  /** Why the CDI specs are not what the pools ask for. */
  Optional<String> specFailure() {
    return specs.flatMap(CdiSpecDirectory::failure);
  }
}
