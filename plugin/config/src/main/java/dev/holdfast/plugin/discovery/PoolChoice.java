package dev.holdfast.plugin.discovery;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.family.PoolDefinition;
import java.util.List;
import java.util.Map;

/**
 * The version of each pool that serves.
 *
 * @param versions in the order of discovery
 * @param kept those of them that serve in place of what the config says now
 * @param released the pools whose loss has just been found to be meant, each with its {@link
 *     LastGoodPools.Entry#moved}
 */
record PoolChoice(
    List<PoolVersion> versions, List<Kept> kept, Map<ResourceName, Integer> released) {
  /** A last good version that serves, and why the config was not applied to its pool. */
  record Kept(PoolVersion version, Reason reason) {}

  /** Why a loss is taken for an accident. */
  sealed interface Reason {}

  record NoConfig() implements Reason {}

  /** The pool is gone from the config, but it may have moved into this file, which has errors. */
  record UnreadFile(String name) implements Reason {}

  /** The pool's file has a new nodeSelector, which this node's labels do not match. */
  record NodeDeselected(Map<String, String> wanted) implements Reason {}

  /** The pool is gone or smaller, and its file has a new key that may be a misspelt one. */
  record IgnoredKey(String key) implements Reason {}

  /** The pool still selects its devices, but pools that come before it now take them all. */
  record Overlap(List<ResourceName> takers) implements Reason {}

  /** {@code why} is what discovery says of the edited pool. */
  record SelectsNone(PoolVersion edit, String why) implements Reason {}

  /** The new pools together pass a limit of the node. */
  record TooLarge(String excess) implements Reason {}

  List<PoolDefinition> definitions() {
    return versions.stream().map(PoolVersion::definition).toList();
  }

  /** The kept pools whose loss can be confirmed. A config that is too large must be corrected. */
  List<ResourceName> refusedLosses() {
    return kept.stream()
        .filter(each -> !(each.reason() instanceof TooLarge))
        .map(each -> each.version().name())
        .toList();
  }
}
