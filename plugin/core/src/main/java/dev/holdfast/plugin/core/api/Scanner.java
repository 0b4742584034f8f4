package dev.holdfast.plugin.core.api;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Pool;
import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** Finds a plugin's devices. This is all that the core needs of a plugin. */
public interface Scanner {
  /** The usual time between two scans. */
  Duration INTERVAL = Duration.ofSeconds(2);

  /**
   * What the plugin has offered before, in this process or an earlier one. Most plugins ignore it.
   */
  interface History {
    /** {@code hardware} is a device node's path on the host, or a PCI address. */
    boolean wasOffered(String hardware, ResourceName pool);
  }

  /**
   * Returns one pool for each resource, with the devices that are on the host now. It runs on one
   * thread at a time, and may block. A pool that is left out is withdrawn from the kubelet.
   *
   * @throws IOException to keep the pools of the last scan, and have the watchdog report why
   */
  List<Pool> scan(History history) throws IOException;
}
