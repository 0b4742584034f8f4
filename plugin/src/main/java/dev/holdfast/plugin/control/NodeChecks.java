package dev.holdfast.plugin.control;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.handover.Takeover;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostMounts;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.inventory.InventoryLoop;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.plugin.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.model.StartCheck;
import dev.holdfast.plugin.node.NodePreparer;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import dev.holdfast.proto.control.NodeFault;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Finds faults of the node itself, such as a missing mount. The inventory's thread runs the checks
 * after each scan, and any thread may read the result.
 */
public final class NodeChecks implements InventoryLoop.Preparer {
  private static final Duration STALLED_AFTER = Inventory.SCAN_INTERVAL.multipliedBy(3);
  private static final int MAX_PODS = 4;

  private record Result(
      List<NodeFault> faults, Map<String, String> allocateObstacles, String takeoverObstacle) {}

  private final NodePaths paths;
  private final Host host;
  private final NodePreparer preparer;
  private final StateDirectory state;
  private final AllocatedDevices allocated;
  private final BooleanSupplier ownsNode;
  private final InstantSource clock;
  private final Runnable changed;
  private volatile Result result = new Result(List.of(), Map.of(), "");
  private volatile Instant checkedAt;

  public NodeChecks(
      NodePaths paths,
      Host host,
      NodePreparer preparer,
      StateDirectory state,
      AllocatedDevices allocated,
      BooleanSupplier ownsNode,
      InstantSource clock,
      Runnable changed) {
    this.paths = paths;
    this.host = host;
    this.preparer = preparer;
    this.state = state;
    this.allocated = allocated;
    this.ownsNode = ownsNode;
    this.clock = clock;
    this.changed = changed;
    this.checkedAt = clock.instant();
  }

  @Override
  public void prepare(Snapshot snapshot, boolean serving) {
    Map<String, String> obstacles = preparer.prepare(snapshot.pools(), serving);
    List<NodeFault> faults = new ArrayList<>();
    Optional<String> mount =
        PublishedPool.anyEmpty(snapshot.published())
            ? HostMounts.missing(new HostFiles(paths.hostRoot()))
            : Optional.empty();
    mount.ifPresent(why -> faults.add(fault(NodeFault.Kind.HOST_MOUNT_MISSING, why)));
    if (serving) {
      state.flush().ifPresent(why -> faults.add(fault(NodeFault.Kind.STATE_NOT_STORED, why)));
    }
    List<String> blocked = host.blockedReads();
    if (!blocked.isEmpty()) {
      String detail =
          "reading "
              + Text.some(blocked, 3)
              + " blocks; check the device's driver in the kernel's log";
      faults.add(fault(NodeFault.Kind.SCAN_STALLED, detail));
    }
    if (snapshot.awaitsLabels()) {
      faults.add(
          fault(
              NodeFault.Kind.LABELS_UNKNOWN,
              "check that the watchdog can reach the API server, and NODE_NAME"));
    }
    if (serving) {
      faults.addAll(ownershipFaults(snapshot));
    }
    Optional<String> takeover =
        mount
            .or(this::noKubelet)
            .or(() ->
                // What the kubelet lists for the node's only pod is that pod's own.
                Takeover.obstacle(
                    snapshot.published().stream()
                        .filter(each -> each.loss() != Snapshot.Loss.MEANT)
                        .map(PublishedPool::pool)
                        .toList(),
                    obstacles,
                    serving && ownsNode.getAsBoolean() ? AllocatedDevices.NONE : allocated));
    Result before = result;
    result = new Result(faults, obstacles, takeover.orElse(""));
    checkedAt = clock.instant();
    if (!result.equals(before)) {
      changed.run();
    }
  }

  /** Why this pod must not replace another that serves; empty if it may. */
  public String takeoverObstacle() {
    return result.takeoverObstacle();
  }

  List<NodeFault> faults() {
    List<NodeFault> faults = new ArrayList<>(result.faults());
    if (Durations.elapsed(checkedAt, STALLED_AFTER, clock.instant())) {
      faults.addFirst(
          fault(
              NodeFault.Kind.SCAN_STALLED,
              "the last one has not finished; check that the config, the state folder and the"
                  + " host's files respond"));
    }
    return faults;
  }

  String allocateObstacle(String resource) {
    return result.allocateObstacles().getOrDefault(resource, "");
  }

  private static List<NodeFault> ownershipFaults(Snapshot snapshot) {
    List<NodeFault> faults = new ArrayList<>();
    List<StartCheck.Stale> stale =
        snapshot.published().stream()
            .flatMap(pool -> pool.startCheck().reported().stream())
            .toList();
    if (!stale.isEmpty()) {
      List<String> first =
          stale.stream()
              .limit(MAX_PODS)
              .map(pod -> "delete " + pod.pod() + ", because " + pod.why())
              .toList();
      List<String> others = stale.stream().skip(MAX_PODS).map(StartCheck.Stale::pod).toList();
      String more = others.isEmpty() ? "" : "; also delete " + String.join(", ", others);
      faults.add(fault(NodeFault.Kind.STALE_ALLOCATION, some(first) + more));
    }
    List<String> twice = snapshot.ownership().heldTwice();
    if (!twice.isEmpty()) {
      faults.add(fault(NodeFault.Kind.HELD_TWICE, some(twice) + ". Delete one pod of each pair"));
    }
    // A kubelet that has never had a list has no checkpoint.
    if (snapshot.published().stream().anyMatch(pool -> !pool.dormant())) {
      snapshot
          .ownership()
          .unreadable()
          .map(why ->
              why
                  + ". Devices that overlap or have moved are withheld, and stored answers are not"
                  + " checked. Check that the plugin may read the file")
          .ifPresent(detail -> faults.add(fault(NodeFault.Kind.CHECKPOINT_UNREADABLE, detail)));
    }
    return faults;
  }

  private static String some(List<String> pods) {
    String more = pods.size() > MAX_PODS ? "; and " + (pods.size() - MAX_PODS) + " more" : "";
    return String.join("; ", pods.stream().limit(MAX_PODS).toList()) + more;
  }

  private Optional<String> noKubelet() {
    return Files.notExists(paths.kubeletSocket())
        ? Optional.of(
            "there is no " + paths.kubeletSocket() + "; check the chart's kubelet.devicePluginsDir")
        : Optional.empty();
  }

  private static NodeFault fault(NodeFault.Kind kind, String detail) {
    return NodeFault.newBuilder().setKind(kind).setDetail(detail).build();
  }
}
