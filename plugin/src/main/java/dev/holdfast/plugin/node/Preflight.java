package dev.holdfast.plugin.node;

import static java.util.Objects.requireNonNull;

import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.model.NodeFile;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Readies the node after each scan, and finds what would fail an Allocate. For the inventory's
 * thread.
 */
public final class Preflight {
  private final NodePreparer preparer;
  private final WriteCheck trial;
  private final HeldDeviceFiles heldFiles;

  public Preflight(NodePreparer preparer, AllocatedDevices holders, InstantSource clock) {
    this.preparer = preparer;
    this.trial = new WriteCheck(clock);
    this.heldFiles = new HeldDeviceFiles(holders);
  }

  /** Gives the reason for each pool that would fail. Only a pod that serves leaves files behind. */
  public Map<String, String> run(List<Pool> pools, boolean serving) {
    if (serving) {
      preparer.prepare(pools);
    }
    Map<String, String> obstacles = new TreeMap<>();
    for (Pool pool : pools) {
      for (Preparation preparation : pool.preparations()) {
        Optional<String> failure =
            switch (preparation) {
              case Preparation.DeviceFiles files -> deviceFiles(pool, files, serving);
              // Each trial would make the runtime read every spec on the node again.
              case Preparation.CdiSpec(NodeFile file) ->
                  serving
                      ? preparer.specFailure()
                      : trial.failure(requireNonNull(file.path().getParent()));
              case Preparation.RaiseLink _ -> Optional.empty();
            };
        failure.ifPresent(why -> obstacles.putIfAbsent(pool.name().toString(), why));
      }
    }
    return obstacles;
  }

  private Optional<String> deviceFiles(Pool pool, Preparation.DeviceFiles files, boolean serving) {
    Optional<String> failure = trial.failure(files.directory());
    if (serving && failure.isEmpty()) {
      heldFiles.restore(pool, files);
    }
    return failure;
  }
}
