package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.kubelet.ResourceName;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** This process's sockets in the kubelet's device-plugin directory. No method blocks. */
public interface Sockets {
  Endpoint.Opener opener(ResourceState resource, Allocations allocations);

  /** Checks the endpoints' socket files, and reports each one that is missing on the event loop. */
  void findDeleted(Set<Endpoint> endpoints, Consumer<Endpoint> deleted);

  /** Removes what a crashed Holdfast left behind. Another plugin's socket, or a live one, stays. */
  void removeDeadSockets();

  /** See {@link ListSender#measure}. It is called after each scan. */
  default void measureKubelet(Endpoint endpoint) {}

  /** Whether this resource's list is still going out in steps. */
  default boolean isListing(ResourceName resource) {
    return false;
  }

  /** The CPU time that this kubelet would need for the lists after a restart, if that is long. */
  default Optional<Duration> longRestart() {
    return Optional.empty();
  }

  /** See {@link BootHandover.Release}. */
  void releaseFromBoot(ResourceName resource, Consumer<Boolean> done);
}
