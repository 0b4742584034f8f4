package dev.holdfast.plugin.family;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.host.HostView;
import java.util.List;

/** One pool as its config file describes it. */
public interface PoolDefinition {
  ResourceName name();

  Location location();

  /**
   * Everything in the config that decides this pool's devices and answers, and nothing else, so no
   * line numbers. When it changes, the pool may have fewer devices than before.
   */
  String fingerprint();

  /**
   * Finds the pool's devices, in file order and then pool order. It may be called several times in
   * one scan, and must change nothing that outlasts the call.
   */
  Pool discover(Scan scan);

  /**
   * This pool, when another file's pools choose their hardware before it. If they can leave it
   * fewer devices, they must be part of its fingerprint.
   */
  default PoolDefinition after(List<PoolDefinition> others) {
    return this;
  }

  /** How the core treats the pool. */
  default PoolOptions poolOptions() {
    return PoolOptions.DEFAULT;
  }

  /** The host's paths that the config names, which a capture must hold. */
  default List<String> namedPaths(HostView host) {
    return List.of();
  }

  /**
   * Whether the config itself gives the pool no devices, with a count of 0 or an empty list. A key
   * that is absent does not say so, since it may only be misspelt.
   */
  default boolean isEmptied() {
    return false;
  }

  /** Whether later scans update the pool. If not, the first discovery with a device is kept. */
  default boolean rescans() {
    return true;
  }
}
