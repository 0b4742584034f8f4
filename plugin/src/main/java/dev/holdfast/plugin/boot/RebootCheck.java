package dev.holdfast.plugin.boot;

import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReportFile;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.deviceplugin.KubeletRecords;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.inventory.InventoryLoop;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.plugin.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.model.StartCheck;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Checks the pods that holdfast-boot has kept. The kubelet does not call Allocate for them again,
 * and a device's nodes can have other numbers after a reboot. A pod that has passed is not checked
 * again, so that a later change of the config does not keep its containers from restarting.
 */
public final class RebootCheck implements InventoryLoop.Reboots {
  /** How long the devices that are there wait for those that are not. */
  static final Duration WAIT_FOR_DEVICES = Duration.ofMinutes(2);

  // The kubelet stores holdfast-boot's last answer a moment after that has left.
  private static final Duration SETTLE = Duration.ofSeconds(1);

  private final BootReportFile reports;
  private final KubeletRecords kubelet;
  private final PoolStore pools;
  private final Storage file;
  private final InstantSource clock;
  private final Instant started;
  private final Map<String, Instant> leftAt = new HashMap<>();

  /**
   * By resource, the UIDs of the pods that have not passed. For a resource that is not here, no pod
   * has.
   */
  private final Map<String, Set<String>> unverified = new TreeMap<>();

  private String run;
  private boolean unsaved;

  public RebootCheck(KubeletRecords kubelet, PoolStore pools, Storage file, InstantSource clock) {
    this.reports = new BootReportFile(kubelet.pluginDir());
    this.kubelet = kubelet;
    this.pools = pools;
    this.file = file;
    this.clock = clock;
    started = clock.instant();
    JsonValue stored = file.read();
    run = stored.get("run").text();
    stored
        .get("unverified")
        .fields()
        .forEach((name, uids) ->
            unverified.put(
                name, uids.items().stream().map(JsonValue::text).collect(Collectors.toSet())));
  }

  @Override
  public Snapshot review(Snapshot snapshot) {
    Optional<BootReport> report = reports.latest();
    if (report.isEmpty()) {
      return snapshot;
    }
    if (!report.get().run().equals(run)) {
      run = report.get().run();
      unverified.clear();
      leftAt.clear();
    }
    return new Snapshot(
        snapshot.published().stream().map(published -> review(published, report.get())).toList(),
        snapshot.unadvertised(),
        snapshot.files(),
        snapshot.general(),
        snapshot.awaitsLabels());
  }

  @Override
  public void save(Snapshot snapshot) {
    pools.save(snapshot);
    if (unsaved) {
      unsaved = false;
      file.write(Json.object().with("run", run).with("unverified", new TreeMap<>(unverified)));
    }
  }

  private PublishedPool review(PublishedPool published, BootReport report) {
    Pool pool = published.pool();
    String name = pool.name().toString();
    Optional<Set<String>> only = Optional.ofNullable(unverified.get(name));
    if (!report.resources().containsKey(name) || only.filter(Set::isEmpty).isPresent()) {
      return published;
    }
    Instant now = clock.instant();
    boolean bootLists = report.is(name, BootReport.State.WAITING) && reports.isRunning();
    boolean settled =
        !bootLists && Durations.elapsed(leftAt.computeIfAbsent(name, _ -> now), SETTLE, now);
    boolean waits = false;
    List<String> blocked = List.of();
    try {
      List<KeptAnswer> kept = kept(pool, only);
      boolean lacks = kept.stream().anyMatch(KeptAnswer::lacksADevice);
      boolean empty = pool.devices().healthyCount() == 0;
      // Our list would replace that of holdfast-boot, and a kubelet restart would then fail the
      // waiting pods.
      waits =
          bootLists
              && ((lacks && empty)
                  || ((lacks || empty) && !Durations.elapsed(started, WAIT_FOR_DEVICES, now)));
      Map<String, String> faults = waits ? Map.of() : faults(kept);
      blocked = List.copyOf(faults.values());
      if (settled && !only.equals(Optional.of(faults.keySet()))) {
        unverified.put(name, Set.copyOf(faults.keySet()));
        unsaved = true;
      }
    } catch (IOException e) {
      blocked =
          List.of(
              "the pods with "
                  + name
                  + ": the kubelet's checkpoint cannot be read ("
                  + Text.cause(e)
                  + ")");
    }
    StartCheck check = new StartCheck(ids -> allowStart(pool, only, ids), bootLists, blocked);
    return new PublishedPool(
        pool,
        published.fingerprint(),
        waits,
        published.loss(),
        published.policy(),
        Optional.of(check));
  }

  /** By pod UID, the pod's name and why it may not start. */
  private Map<String, String> faults(List<KeptAnswer> kept) {
    Map<String, String> faults = new TreeMap<>();
    @Nullable List<PodDevices> named = null;
    for (KeptAnswer answer : kept) {
      Checkpoint.Entry entry = answer.entry();
      try {
        var _ = answer.verify();
      } catch (IOException e) {
        // This call also makes the kubelet forget the pods that have been deleted.
        named = named == null ? kubelet.named() : named;
        String pod =
            new AllocatedDevices.Held(entry.resource(), entry.ids(), Set.of(), entry.podUid())
                .pod(named);
        faults.putIfAbsent(entry.podUid(), pod + ", because " + Text.cause(e));
      }
    }
    return faults;
  }

  /** Reads the checkpoint again, because the IDs may have gone to a new pod since the last scan. */
  private void allowStart(Pool pool, Optional<Set<String>> only, List<String> ids)
      throws IOException {
    for (KeptAnswer answer : kept(pool, only)) {
      if (Set.copyOf(answer.entry().ids()).equals(Set.copyOf(ids))) {
        for (ContainerAllocation.NodeFile nodeFile : verifyForPod(answer).files()) {
          nodeFile.write();
        }
      }
    }
  }

  private static ContainerAllocation verifyForPod(KeptAnswer answer) throws IOException {
    try {
      return answer.verify();
    } catch (IOException e) {
      throw new IOException(
          "this container may not start, because "
              + Text.cause(e)
              + "; delete the pod to have its devices allocated anew");
    }
  }

  private List<KeptAnswer> kept(Pool pool, Optional<Set<String>> only) throws IOException {
    return Checkpoint.allocations(kubelet.pluginDir()).stream()
        .filter(entry -> entry.resource().equals(pool.name().toString()))
        .filter(entry -> only.map(uids -> uids.contains(entry.podUid())).orElse(true))
        .map(entry -> new KeptAnswer(entry, pool, kubelet.hardwareIn()))
        .toList();
  }
}
