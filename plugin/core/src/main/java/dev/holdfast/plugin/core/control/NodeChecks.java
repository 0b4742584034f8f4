package dev.holdfast.plugin.core.control;

import static dev.holdfast.plugin.core.api.Preparer.fault;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.handover.Takeover;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * Runs the plugin's preparers, and finds the faults of the node itself. The inventory's thread does
 * that after each scan, and any thread may read the result.
 */
public final class NodeChecks {
  private static final Duration STALLED_AFTER = Scanner.INTERVAL.multipliedBy(3);
  private static final int MAX_PODS = 4;

  private record Result(
      List<NodeFault> faults, Map<String, String> allocateObstacles, String takeoverObstacle) {}

  /** The node's files, as far as the checks need them. */
  public interface NodeFiles {
    /** Opens a stored file by its name. */
    Storage open(String name);

    /** Retries the failed writes of stored files. Returns why one fails again. */
    Optional<String> flush();

    /** The path of kubelet.sock, if there is no such file. */
    Optional<Path> missingKubeletSocket();
  }

  private final List<Preparer> preparers;
  private final NodeFiles files;
  private final AllocatedDevices allocated;
  private final BooleanSupplier ownsNode;
  private final InstantSource clock;
  private final Runnable changed;
  private volatile Result result = new Result(List.of(), Map.of(), "");
  private volatile Instant checkedAt;

  public NodeChecks(
      List<Preparer> preparers,
      NodeFiles files,
      AllocatedDevices allocated,
      BooleanSupplier ownsNode,
      InstantSource clock,
      Runnable changed) {
    this.preparers = preparers;
    this.files = files;
    this.allocated = allocated;
    this.ownsNode = ownsNode;
    this.clock = clock;
    this.changed = changed;
    this.checkedAt = clock.instant();
  }

  public void prepare(Snapshot snapshot, boolean serving) {
    Map<String, String> obstacles = new TreeMap<>();
    List<NodeFault> faults = new ArrayList<>();
    for (Preparer preparer : preparers) {
      Preparer.Result prepared = preparer.prepare(snapshot, serving);
      faults.addAll(prepared.faults());
      prepared.allocateObstacles().forEach(obstacles::putIfAbsent);
    }
    if (serving) {
      files.flush().ifPresent(why -> faults.add(fault(NodeFault.Kind.STATE_NOT_STORED, why)));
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
        faults.stream()
            .filter(fault -> fault.getKind() == NodeFault.Kind.HOST_MOUNT_MISSING)
            .map(NodeFault::getDetail)
            .findFirst()
            .or(this::noKubelet)
            .or(() ->
                // If this pod owns the node, the kubelet's lists are its own, and there is no old
                // pod to compare with.
                Takeover.obstacle(
                    snapshot.published().stream()
                        .filter(each -> each.loss() != PoolOrigin.Loss.MEANT)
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

  public boolean isScanStalled() {
    return Durations.elapsed(checkedAt, STALLED_AFTER, clock.instant());
  }

  /** Adds the faults, and what the preparers have to say. */
  void describe(PluginStatus.Builder status) {
    if (isScanStalled()) {
      status.addFaults(
          fault(
              NodeFault.Kind.SCAN_STALLED,
              "the last one has not finished; check that the config, the state directory and the"
                  + " host's files respond"));
    }
    status.addAllFaults(result.faults()).setTakeoverObstacle(takeoverObstacle());
    preparers.forEach(preparer -> preparer.describe(status));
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
      NodeFault.Builder blocked =
          fault(NodeFault.Kind.STALE_ALLOCATION, some(first) + more).toBuilder();
      stale.forEach(pod -> blocked.putPods(pod.podUid(), pod.why()));
      faults.add(blocked.build());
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
    return files
        .missingKubeletSocket()
        .map(socket -> "there is no " + socket + "; check the chart's kubelet.devicePluginsDir");
  }
}
