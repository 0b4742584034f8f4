package dev.holdfast.plugin.node;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostMounts;
import dev.holdfast.proto.control.NodeFault;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Prepares the node for the families' pools, and reports what keeps the host from being read. */
public record HostChecks(Host host, NodePreparer preparer) implements Preparer {
  @Override
  public Result prepare(Snapshot snapshot, boolean serving) {
    Map<String, String> obstacles = preparer.prepare(snapshot.pools(), serving);
    List<NodeFault> faults = new ArrayList<>();
    if (Pool.anyEmpty(snapshot.pools())) {
      HostMounts.missing(host.files())
          .ifPresent(why -> faults.add(Preparer.fault(NodeFault.Kind.HOST_MOUNT_MISSING, why)));
    }
    List<String> blocked = host.blockedReads();
    if (!blocked.isEmpty()) {
      faults.add(
          Preparer.fault(
              NodeFault.Kind.SCAN_STALLED,
              "reading "
                  + Text.some(blocked, 3)
                  + " blocks; check the device's driver in the kernel's log"));
    }
    return new Result(faults, obstacles);
  }

  @Override
  public void close() {
    host.close();
  }
}
