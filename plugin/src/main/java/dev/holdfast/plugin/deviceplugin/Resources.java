package dev.holdfast.plugin.deviceplugin;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.PublishedPool;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.proto.control.ResourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Every resource that this process serves. Unless a method says otherwise, it belongs to the event
 * loop.
 */
public final class Resources {
  private static final Logger LOG = LoggerFactory.getLogger(Resources.class);
  private static final DeviceList NO_DEVICES = new DeviceList(Devices.none());

  private static final Duration RESEND = Duration.ofSeconds(10);

  private final KubeletDirectory directory;
  private final Allocations allocations;
  private final Scheduler scheduler;
  private final Supplier<Optional<Map<String, HealthyIds>>> kubeletLists;
  private final Runnable changed;
  private final Runnable allocateFailed;
  private final Map<ResourceName, ServedResource> served = new TreeMap<>();
  private final Map<ResourceName, ServedResource> leaving = new HashMap<>();
  private Map<ResourceName, DeviceList> encoded = Map.of();
  private @Nullable Instant pendingSince;
  private Snapshot snapshot = new Snapshot(List.of(), List.of(), List.of(), true);
  private RegistrationMode stance = RegistrationMode.YIELD;
  private boolean closed;

  /** {@code kubeletLists} may block, and is empty if the kubelet cannot be asked. */
  public Resources(
      KubeletDirectory directory,
      Allocations allocations,
      Scheduler scheduler,
      Supplier<Optional<Map<String, HealthyIds>>> kubeletLists,
      Runnable changed,
      Runnable allocateFailed) {
    this.allocateFailed = allocateFailed;
    this.kubeletLists = kubeletLists;
    this.directory = directory;
    this.allocations = allocations;
    this.scheduler = scheduler;
    this.changed = changed;
  }

  /**
   * For the inventory's thread, which also does the encoding: a long list would hold up the loop.
   */
  public void publish(Snapshot next) {
    Map<ResourceName, DeviceList> lists = new HashMap<>();
    for (Pool pool : next.pools()) {
      DeviceList before = encoded.get(pool.name());
      lists.put(
          pool.name(),
          before != null && before.devices().equals(pool.devices())
              ? before
              : new DeviceList(pool.devices()));
    }
    Map<ResourceName, LastList> last = lastOfChanged(lists);
    encoded = lists;
    directory.onLoop(() -> apply(next, lists, last));
    refreshCheckpoint(next);
  }

  public void take(RegistrationMode next) {
    stance = closed ? RegistrationMode.YIELD : next;
    served.values().forEach(this::applyStance);
  }

  /**
   * Each attempt of ours changes the directory too, so only a new kubelet may cut a back-off short.
   */
  public void directoryChanged() {
    if (directory.hasNewKubelet()) {
      wake();
    }
    served.values().forEach(resource -> resource.registrar().checkSocket());
  }

  public void wake() {
    served.values().forEach(resource -> resource.registrar().wake());
  }

  public boolean reregister(String name, long faulted) {
    return served.values().stream()
        .filter(resource -> resource.shelf().name().toString().equals(name))
        .anyMatch(resource -> resource.registrar().reregister(faulted));
  }

  /** Whether it is known what to serve, and all of that is registered. */
  public boolean areSettled() {
    return snapshot.isUsable()
        && served.values().stream()
            .allMatch(resource -> resource.isDormant() || resource.registrar().isSettled());
  }

  public Snapshot snapshot() {
    return snapshot;
  }

  public List<ResourceStatus> status() {
    return served.values().stream().map(ServedResource::status).toList();
  }

  /** Ends every stream, so that the old pod can serve again. {@link #take} starts afresh. */
  public void disconnect() {
    stance = RegistrationMode.YIELD;
    Stream.concat(served.values().stream(), leaving.values().stream())
        .forEach(resource -> resource.registrar().close());
  }

  public void close() {
    closed = true;
    disconnect();
  }

  /** For each resource whose list is about to change, whether the kubelet has its last one. */
  private Map<ResourceName, LastList> lastOfChanged(Map<ResourceName, DeviceList> lists) {
    Map<ResourceName, HealthyIds> replaced = new HashMap<>();
    encoded.forEach((name, old) -> {
      if (!lists.getOrDefault(name, old).equals(old)) {
        replaced.put(name, old.tally());
      }
    });
    Optional<Map<String, HealthyIds>> listed =
        replaced.isEmpty() ? Optional.empty() : kubeletLists.get();
    Map<ResourceName, LastList> last = new HashMap<>();
    replaced.forEach((name, sent) ->
        last.put(
            name,
            LastList.of(
                listed.map(tallies -> tallies.getOrDefault(name.toString(), HealthyIds.NONE)),
                sent)));
    return last;
  }

  /**
   * A withheld device waits for the kubelet's checkpoint, which keeps a finished pod until the next
   * list arrives. So an unchanged list is sent, but only one that the kubelet has: to restore a
   * lost one would hide a displacement.
   */
  private void refreshCheckpoint(Snapshot next) {
    Optional<ResourceName> waiting =
        next.pools().stream()
            .filter(pool -> pool.selected().pending() > 0)
            .map(Pool::name)
            .findFirst();
    Instant now = scheduler.instant();
    pendingSince = waiting.isEmpty() ? null : Objects.requireNonNullElse(pendingSince, now);
    if (pendingSince == null || !Durations.elapsed(pendingSince, RESEND, now)) {
      return;
    }
    pendingSince = now;
    ResourceName name = waiting.orElseThrow();
    HealthyIds sent = requireNonNull(encoded.get(name)).tally();
    if (kubeletLists
        .get()
        .filter(listed -> listed.getOrDefault(name.toString(), HealthyIds.NONE).equals(sent))
        .isPresent()) {
      directory.onLoop(() ->
          Optional.ofNullable(served.get(name))
              .ifPresent(resource -> resource.registrar().listChanged(LastList.LISTED)));
    }
  }

  private void apply(
      Snapshot next, Map<ResourceName, DeviceList> lists, Map<ResourceName, LastList> last) {
    boolean news =
        !next.files().equals(snapshot.files())
            || !next.general().equals(snapshot.general())
            || next.awaitsLabels() != snapshot.awaitsLabels();
    snapshot = next;
    for (ResourceName name : List.copyOf(served.keySet())) {
      if (!lists.containsKey(name)) {
        withdraw(requireNonNull(served.remove(name)));
      }
    }
    for (PublishedPool offer : next.offers()) {
      news |=
          stock(
              offer,
              requireNonNull(lists.get(offer.pool().name())),
              last.getOrDefault(offer.pool().name(), LastList.LISTED));
    }
    if (news) {
      changed.run();
    }
  }

  private boolean stock(PublishedPool offer, DeviceList list, LastList last) {
    ResourceName name = offer.pool().name();
    boolean added = !served.containsKey(name);
    ServedResource resource =
        served.computeIfAbsent(
            name,
            _ -> Objects.requireNonNullElseGet(leaving.remove(name), () -> create(offer, list)));
    Pool before = resource.shelf().offer().pool();
    boolean countsChanged =
        !before.adapters().equals(offer.pool().adapters())
            || !before.selected().equals(offer.pool().selected());
    boolean listChanged = resource.shelf().stock(offer, list);
    if (listChanged) {
      resource.registrar().listChanged(last);
    }
    if (added || listChanged || countsChanged) {
      String shortfall = offer.pool().shortfall();
      LOG.info(
          "{}: {} of {} healthy{}",
          name,
          list.healthy(),
          Text.count(list.devices().size(), "device"),
          shortfall.isEmpty() ? "" : ": " + shortfall);
    }
    applyStance(resource);
    // Scans are regular, which makes this the net beneath inotify.
    resource.registrar().checkSocket();
    return added || listChanged || countsChanged;
  }

  private ServedResource create(PublishedPool offer, DeviceList list) {
    ResourceState shelf =
        new ResourceState(offer, list, scheduler, () -> directory.onLoop(this::failureChanged));
    return new ServedResource(
        shelf,
        new Registrar(shelf.name(), directory.opener(shelf, allocations), scheduler, changed));
  }

  private void failureChanged() {
    if (served.values().stream().anyMatch(resource -> !resource.shelf().failure().isEmpty())) {
      allocateFailed.run();
    }
    changed.run();
  }

  private void applyStance(ServedResource resource) {
    resource.registrar().take(resource.isDormant() ? RegistrationMode.YIELD : stance);
  }

  /**
   * An empty list first: a stream that just ends leaves the old capacity on the Node for five
   * minutes.
   */
  private void withdraw(ServedResource resource) {
    ResourceName name = resource.shelf().name();
    LOG.info("{}: withdrawn, because it has left the config", name);
    resource
        .shelf()
        .stock(
            new PublishedPool(
                resource.shelf().offer().pool().withDevices(Devices.none(), ""), "", true),
            NO_DEVICES);
    resource.registrar().listChanged(LastList.LISTED);
    leaving.put(name, resource);
    closeWhenSent(name, resource);
  }

  /** A kubelet that has missed the end of the last stream would list the devices for ever. */
  private void closeWhenSent(ResourceName name, ServedResource resource) {
    scheduler.after(
        ResourceState.OVERLAP,
        () -> {
          if (resource.equals(leaving.get(name))
              && resource.registrar().isBusy()
              && stance != RegistrationMode.YIELD) {
            closeWhenSent(name, resource);
          } else if (leaving.remove(name, resource)) {
            resource.registrar().close();
          }
        });
  }
}
