package dev.holdfast.watchdog.hardware;

import dev.holdfast.common.files.Storage;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.hardware.FailedDevice.State;
import dev.holdfast.watchdog.hardware.KnownDevices.Known;
import dev.holdfast.watchdog.observe.KubeletView.Holder;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PodRef;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Compares each resource's hardware with what it has had, and finds the pods of what has failed.
 * The loop and the {@code forget} command use it from different threads.
 */
public final class HardwareHistory {
  /** Stands in devices.json for devices that have never been seen healthy, and so have no name. */
  private static final String UNNAMED = "";

  private final KnownDevices devices;
  private final Links links;
  private final VendorIds vendorIds;

  /** By ID, the pool that this process last saw a function in. */
  private final Map<String, ResourceStatus> lastPools = new HashMap<>();

  /** The other vendors' resources that had all their devices in the last pass. */
  private final Set<String> whole = new TreeSet<>();

  private List<ResourceStatus> lastSent = List.of();
  private boolean owner;

  /** {@code storage} opens a stored file by its name. */
  public HardwareHistory(
      Function<String, Storage> storage,
      VendorIds.Source vendorIds,
      String bootId,
      Duration grace) {
    this.devices = new KnownDevices(storage.apply("devices.json"));
    this.links = new Links(storage.apply("links.json"), bootId, grace);
    this.vendorIds = new VendorIds(vendorIds);
    devices.load();
    links.load();
  }

  /** Begins a pass. Returns the pool that each function has left which has moved to another. */
  public synchronized List<String> begin(Observation observed) {
    if (observed.status().isEmpty()) {
      owner |= observed.isWatchdogOnly();
      return List.of();
    }
    // During a rollout only the owner writes, and the other pod follows it.
    if (!owner || !observed.hasRole(Role.ROLE_OWNER)) {
      devices.load();
      links.load();
    }
    owner = observed.hasRole(Role.ROLE_OWNER);
    Map<String, String> configs = new HashMap<>();
    lastSent.forEach(pool -> configs.put(pool.getName(), pool.getConfigFingerprint()));
    lastSent = observed.sent();
    List<String> left = new ArrayList<>();
    for (ResourceStatus pool : lastSent) {
      // A pool that is new or edited may have taken another's functions by mistake.
      boolean unedited = pool.getConfigFingerprint().equals(configs.get(pool.getName()));
      for (PortStatus port : pool.getPortsList()) {
        links.observe(port, observed.now());
        for (String id : port.getIdsList()) {
          ResourceStatus before = lastPools.put(id, pool);
          if (owner
              && unedited
              && before != null
              && !before.getName().equals(pool.getName())
              && hasLeft(id, before, observed)) {
            devices.remove(before.getName(), id);
            left.add(before.getName());
          }
        }
      }
    }
    return left;
  }

  /**
   * For a pool of Holdfast's plugin.
   *
   * @param lacking how many fewer devices or adapters it has than expected
   * @param declaredAdapters how many adapters must have a link, if the operator has said so
   */
  public synchronized Failures ofPool(
      Observation observed, ResourceStatus pool, int lacking, OptionalInt declaredAdapters) {
    List<FailedDevice> uncounted =
        missing(
            observed,
            pool.getName(),
            pool.getConfigFingerprint(),
            present(pool),
            lacking,
            State.MISSING);
    List<PortStatus> down =
        pool.getPortsList().stream()
            .filter(port -> port.hasLinksUp() && port.getLinksUp() == 0)
            .toList();
    int linked = pool.getPortsCount() - down.size();
    if (declaredAdapters.equals(OptionalInt.of(linked))) {
      down.forEach(port -> links.acceptDown(port.getAddress()));
    }
    List<FailedDevice> failedLinks = new ArrayList<>();
    boolean mayBeStarting = true;
    for (PortStatus port : pool.getPortsList()) {
      boolean isNeeded = linked < declaredAdapters.orElse(0) && down.contains(port);
      // A shared pool that has other adapters does not miss one that was never cabled. A link that
      // is back stays named until the plugin counts it again, or the alarm would be sent anew.
      boolean isMissed =
          port.getIdsCount() > 0
              || linked == 0
              || isNeeded
              || links.hasFailed(port)
              || !down.contains(port);
      if (port.getUnhealthy() && lacking > 0 && isMissed) {
        uncounted.add(failedLink(observed, pool, port, State.LINK_DOWN));
      }
      if (links.flaps(port, observed.now())) {
        failedLinks.add(failedLink(observed, pool, port, State.LINK_FLAPPING));
        mayBeStarting = false;
      } else if (!port.getUnhealthy() && (links.hasFailed(port) || isNeeded)) {
        failedLinks.add(failedLink(observed, pool, port, State.LINK_DOWN));
        mayBeStarting &= !links.wasUpSinceBoot(port);
      }
    }
    return new Failures(uncounted, failedLinks, mayBeStarting && !failedLinks.isEmpty(), false);
  }

  /**
   * How many of the devices or adapters that a pool lacked in the last pass are still in no pool.
   * One that has no name counts as gone.
   */
  public synchronized int stillGone(Observation observed, String resource, int gone) {
    Set<String> present = new HashSet<>();
    observed.sent().forEach(pool -> present.addAll(present(pool).keySet()));
    Set<String> back = new HashSet<>();
    Set<String> away = new HashSet<>();
    devices
        .missing(resource)
        .forEach((name, known) -> (present.contains(name) ? back : away).addAll(known.idsOr(name)));
    // The count leaves out what went when the pool lost everything, so what is back may not be in
    // it.
    return Math.max(gone - back.size(), Math.min(gone, away.size()));
  }

  /** For another vendor's resource. */
  public synchronized Failures ofVendor(Observation observed, String resource, int lacking) {
    Optional<Set<String>> healthy =
        observed.kubelet().healthyIds(resource).flatMap(listed -> vendorIds.of(resource, listed));
    List<FailedDevice> failed = List.of();
    if (healthy.isPresent()) {
      Map<String, Known> present = new HashMap<>();
      healthy.get().forEach(id -> present.put(id, Known.PLAIN));
      failed = missing(observed, resource, "", present, lacking, State.UNHEALTHY);
    }
    if (lacking > 0) {
      whole.remove(resource);
    } else {
      whole.add(resource);
    }
    // A restart would also offer a device again whose loss was accepted.
    List<String> keys = keys(failed);
    boolean hadRestart =
        devices.restartedFor(resource).stream()
            .anyMatch(name -> keys.contains(name) || devices.isAbsent(resource, name));
    return new Failures(failed, List.of(), false, hadRestart);
  }

  /** Ends a pass. {@code resources} are all that the node has, if that is known. */
  public synchronized void end(Optional<Set<String>> resources) {
    if (owner) {
      resources.ifPresent(devices::retain);
      devices.save();
      links.save();
    }
  }

  /** Records that the resource's plugin was restarted for these devices. */
  public synchronized void recordRestart(String resource, List<FailedDevice> failed) {
    Set<String> all = new HashSet<>(devices.restartedFor(resource));
    all.addAll(keys(failed));
    devices.setRestartedFor(resource, all);
    end(Optional.empty());
  }

  /**
   * Allows another restart for each device of these resources that works again, and returns the
   * resources that have one.
   */
  public synchronized List<String> forgetRestarts(Predicate<String> which) {
    List<String> changed = new ArrayList<>();
    for (String resource : whole.stream().filter(which).toList()) {
      Set<String> rest = new HashSet<>(devices.restartedFor(resource));
      if (rest.removeIf(name -> !devices.isAbsent(resource, name))) {
        devices.setRestartedFor(resource, rest);
        changed.add(resource);
      }
    }
    return changed;
  }

  /** Accepts the links of these resources that are down. */
  public synchronized void forget(Predicate<String> which) {
    lastSent.stream()
        .filter(pool -> which.test(pool.getName()))
        .flatMap(pool -> pool.getPortsList().stream())
        .forEach(port -> links.forget(port.getAddress()));
  }

  /**
   * Whether someone has rebound the function, so that another pool selects it now. It is a loss all
   * the same if a pod has it, or if nothing is left of its pool.
   */
  private static boolean hasLeft(String id, ResourceStatus before, Observation observed) {
    return observed
        .sent(before.getName())
        .filter(now ->
            now.getConfigFingerprint().equals(before.getConfigFingerprint())
                && now.getPortsCount() > 0
                && now.getPortsList().stream().noneMatch(port -> port.getIdsList().contains(id))
                && pods(observed, now.getName(), holder -> holder.hasAny(List.of(id))).isEmpty())
        .isPresent();
  }

  private static Map<String, Known> present(ResourceStatus pool) {
    Map<String, Known> present = new HashMap<>();
    pool.getHardwareList()
        .forEach(each ->
            present.put(each.getName(), new Known("", List.copyOf(each.getIdsList()), false)));
    for (PortStatus port : pool.getPortsList()) {
      Known known = new Known(port.getInterface(), List.of(), port.getIdsCount() == 0);
      (known.shared() ? List.of(port.getAddress()) : port.getIdsList())
          .forEach(name -> present.put(name, known));
    }
    return present;
  }

  private List<FailedDevice> missing(
      Observation observed,
      String resource,
      String config,
      Map<String, Known> present,
      int lacking,
      State state) {
    List<Holder> holders =
        observed.kubelet().holders().all().stream()
            .filter(holder -> holder.resource().equals(resource))
            .toList();
    List<String> uids = holders.stream().map(Holder::podUid).distinct().sorted().toList();
    Map<String, Known> missing = devices.update(resource, config, present, lacking, uids);
    if (state == State.UNHEALTHY && lacking > 0) {
      // A pod may have a device that failed before Holdfast was installed.
      holders.stream()
          .flatMap(holder -> holder.listed().stream().flatMap(listed -> listed.ids().stream()))
          .filter(id -> !present.containsKey(id))
          .limit(VendorIds.MAX_IDS)
          .forEach(id -> missing.putIfAbsent(id, Known.PLAIN));
    }
    List<FailedDevice> failed = new ArrayList<>();
    missing.forEach((name, known) -> {
      Predicate<Holder> hasIt =
          known.shared()
              ? holder -> known.holders().contains(holder.podUid())
              : holder -> holder.hasAny(known.idsOr(name));
      failed.add(
          new FailedDevice(
              name, known.interfaceName(), known.shared(), state, pods(observed, resource, hasIt)));
    });
    return failed;
  }

  /** No pod has lost anything by a link that has never been up. */
  private FailedDevice failedLink(
      Observation observed, ResourceStatus pool, PortStatus port, State state) {
    Set<String> ids = Set.copyOf(port.getIdsList());
    boolean hasWorked = state == State.LINK_FLAPPING || links.hasFailed(port);
    List<PodRef> pods =
        pods(
            observed, pool.getName(), holder -> hasWorked && (ids.isEmpty() || holder.hasAny(ids)));
    return new FailedDevice(
        port.getAddress(), port.getInterface(), /* ownsInterface= */ true, state, pods);
  }

  private static List<PodRef> pods(Observation observed, String resource, Predicate<Holder> which) {
    return observed
        .kubelet()
        .holders()
        .pods(holder -> holder.resource().equals(resource) && which.test(holder));
  }

  private static List<String> keys(List<FailedDevice> failed) {
    return failed.isEmpty() ? List.of(UNNAMED) : FailedDevice.names(failed);
  }
}
