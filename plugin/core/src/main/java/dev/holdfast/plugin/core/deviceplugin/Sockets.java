package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.kubelet.ResourceName;
import java.util.Set;
import java.util.function.Consumer;

/** This process's sockets in the kubelet's device-plugin directory. No method blocks. */
public interface Sockets {
  Endpoint.Opener opener(ResourceState resource, Allocations allocations);

  /** Checks the endpoints' socket files, and reports each one that is missing on the event loop. */
  void findDeleted(Set<Endpoint> endpoints, Consumer<Endpoint> deleted);

  /** Removes what a crashed Holdfast left behind. Another plugin's socket, or a live one, stays. */
  void removeDeadSockets();

  /** See {@link BootHandover.Release}. */
  void releaseFromBoot(ResourceName resource, Consumer<Boolean> done);
}
