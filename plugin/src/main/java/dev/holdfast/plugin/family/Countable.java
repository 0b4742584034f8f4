package dev.holdfast.plugin.family;

import dev.holdfast.plugin.host.HostView;

/**
 * A pool definition whose discovery builds an object for each device, and so must be counted before
 * it is discovered. Its discovery must not depend on the order of the pools.
 */
public interface Countable {
  /** {@code paths} are the host paths behind the devices; copies of a device share theirs. */
  record Count(long devices, long paths) {}

  /** What discovery would offer now. */
  Count count(HostView host);
}
