package dev.holdfast.plugin.core.reboot;

import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReportFile;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.inventory.InventoryLoop;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Gives the hardware time to come back after a reboot, while holdfast-boot keeps the pods. It does
 * nothing to a resource that this process has never seen holdfast-boot list.
 */
public final class BootWait implements InventoryLoop.Reboots {
  /** For this long after the plugin's start, devices that are missing are taken to be late. */
  static final Duration WAIT_FOR_DEVICES = Duration.ofMinutes(2);

  // The kubelet stores holdfast-boot's last answer a moment after that has left.
  private static final Duration SETTLE = Duration.ofSeconds(1);

  private final BootReportFile reports;
  private final AllocatedDevices kubelet;
  private final PoolStore pools;
  private final InstantSource clock;
  private final Instant started;
  private final Set<ResourceName> covered = new HashSet<>();
  private final Map<ResourceName, Instant> leftAt = new HashMap<>();

  public BootWait(Path pluginDir, AllocatedDevices kubelet, PoolStore pools, InstantSource clock) {
    this.reports = new BootReportFile(pluginDir);
    this.kubelet = kubelet;
    this.pools = pools;
    this.clock = clock;
    started = clock.instant();
  }

  @Override
  public Snapshot review(Snapshot snapshot) {
    return reports
        .latest()
        .map(report ->
            snapshot.withPublished(
                snapshot.published().stream().map(pool -> review(pool, report)).toList()))
        .orElse(snapshot);
  }

  @Override
  public void save(Snapshot snapshot) {
    pools.save(snapshot);
  }

  private PublishedPool review(PublishedPool published, BootReport report) {
    Pool pool = published.pool();
    Instant now = clock.instant();
    StartCheck.Boot boot = StartCheck.Boot.AWAY;
    if (report.is(pool.name().toString(), BootReport.State.WAITING) && reports.isRunning()) {
      boot = StartCheck.Boot.LISTS;
      covered.add(pool.name());
    } else if (!covered.contains(pool.name())) {
      return published;
    } else if (!Durations.elapsed(leftAt.computeIfAbsent(pool.name(), _ -> now), SETTLE, now)) {
      boot = StartCheck.Boot.JUST_LEFT;
    }
    boolean early = !Durations.elapsed(started, WAIT_FOR_DEVICES, now);
    if (!early && boot == StartCheck.Boot.AWAY) {
      return published;
    }
    Set<String> held = heldIds(pool);
    // An empty list would replace that of holdfast-boot, and a kubelet restart would then fail the
    // pods. So the pool is not registered yet.
    boolean waits =
        boot == StartCheck.Boot.LISTS
            && pool.devices().healthyCount() == 0
            && !isWithheldForStalePods(published)
            && (early || !held.isEmpty());
    Pool listed = early && !waits ? withLateDevices(pool, held) : pool;
    List<StartCheck.Stale> stale =
        published.startCheck().stale().stream()
            .map(pod ->
                pod.mayReturn() && (early || waits)
                    ? new StartCheck.Stale(pod.podUid(), pod.pod(), pod.why(), true, false)
                    : pod)
            .toList();
    StartCheck.Check check =
        ids -> {
          published.startCheck().check().allowStart(ids);
          writeFiles(pool, ids);
        };
    int awaited = listed.devices().healthyCount() - pool.devices().healthyCount();
    return published.with(
        listed,
        waits || (published.dormant() && awaited == 0 && boot != StartCheck.Boot.LISTS),
        new StartCheck(check, stale, boot, awaited));
  }

  /** Devices that are withheld have come back, so the pool has no hardware to wait for. */
  private static boolean isWithheldForStalePods(PublishedPool published) {
    return published.pool().selected().pending() > 0
        && published.startCheck().stale().stream().anyMatch(pod -> !pod.mayReturn());
  }

  /**
   * Goes on listing the held devices that have not come back. Their pods then outlast a kubelet
   * restart, and the pool's other pods need not wait for them.
   */
  private static Pool withLateDevices(Pool pool, Set<String> held) {
    if (!(pool.devices() instanceof Devices.Listed(List<Device> found))) {
      return pool;
    }
    Set<String> late = new TreeSet<>(held);
    // A device that is there and not listed is withheld, and must stay so.
    pool.grants().forEach(grant -> grant.ids().forEach(late::remove));
    List<Device> devices = new ArrayList<>();
    for (Device device : found) {
      late.remove(device.id());
      devices.add(
          new Device(
              device.id(), device.healthy() || held.contains(device.id()), device.attributes()));
    }
    late.forEach(id -> devices.add(new Device(id, true, Device.Attributes.NONE)));
    return pool.withDevices(new Devices.Listed(devices), pool.shortfall());
  }

  /**
   * Writes the devices' files anew, because holdfast-boot has written them as they were before the
   * reboot.
   */
  private static void writeFiles(Pool pool, List<String> ids) throws IOException {
    if (ids.stream().allMatch(pool::offers)) {
      for (ContainerAllocation.NodeFile file : pool.allocator().unguarded().answer(ids).files()) {
        file.write();
      }
    }
  }

  private Set<String> heldIds(Pool pool) {
    try {
      return kubelet.held().stream()
          .filter(held -> held.resource().equals(pool.name().toString()))
          .flatMap(held -> held.ids().stream())
          .collect(Collectors.toSet());
    } catch (IOException e) {
      // The scan reports that, and holdfast-boot covers nothing without the checkpoint.
      return Set.of();
    }
  }
}
