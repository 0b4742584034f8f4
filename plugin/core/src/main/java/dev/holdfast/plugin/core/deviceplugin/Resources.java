package dev.holdfast.plugin.core.deviceplugin;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.deviceplugin.Registrar.LastList;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.OwnershipReport;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds, updates and withdraws the resources that this process serves. It runs on the event loop.
 */
public final class Resources {
  private static final Logger LOG = LoggerFactory.getLogger(Resources.class);
  private static final DeviceList NO_DEVICES = new DeviceList(Devices.none());

  private record Resource(ResourceState state, Registrar registrar, BootHandover boot) {
    void updateBootHandover() {
      boot.update(registrar, state.published().startCheck().boot() == StartCheck.Boot.LISTS);
    }

    /** A resource that has ever been registered stays so, or its last list would stand for ever. */
    boolean isDormant() {
      return state.published().dormant() && registrar.number() == 0;
    }
  }

  private final Sockets sockets;
  private final Allocations allocations;
  private final Scheduler scheduler;
  private final Runnable changed;
  private final Runnable allocateFailed;
  private final Map<ResourceName, Resource> served = new TreeMap<>();
  private final Map<ResourceName, Resource> withdrawn = new HashMap<>();
  private Snapshot snapshot =
      new Snapshot(List.of(), List.of(), List.of(), List.of(), true, OwnershipReport.NONE);
  private RegistrationMode mode = RegistrationMode.YIELD;
  private Optional<String> kubeletRun = Optional.empty();
  private boolean closed;

  public Resources(
      Sockets sockets,
      Allocations allocations,
      Scheduler scheduler,
      Runnable changed,
      Runnable allocateFailed) {
    this.sockets = sockets;
    this.allocations = allocations;
    this.scheduler = scheduler;
    this.changed = changed;
    this.allocateFailed = allocateFailed;
  }

  public void setMode(RegistrationMode next) {
    scheduler.checkOnLoop();
    mode = closed ? RegistrationMode.YIELD : next;
    served.values().forEach(this::applyMode);
  }

  /** {@code run} is what {@link KubeletDirectory#kubeletRun} returned after the change. */
  public void directoryChanged(Optional<String> run) {
    scheduler.checkOnLoop();
    // Our own attempts change the directory too, so only a new kubelet may cut a back-off short.
    if (run.isPresent() && !run.equals(kubeletRun)) {
      wake();
    }
    kubeletRun = run;
    checkSockets();
  }

  public void wake() {
    scheduler.checkOnLoop();
    served.values().forEach(resource -> resource.registrar().wake());
  }

  public Optional<Registrar> registrar(String name) {
    scheduler.checkOnLoop();
    return served.values().stream()
        .filter(resource -> resource.state().name().toString().equals(name))
        .map(Resource::registrar)
        .findFirst();
  }

  /** Whether it is known what to serve, and all of that is registered. */
  public boolean areSettled() {
    return snapshot().isUsable()
        && served.values().stream()
            .allMatch(resource -> resource.isDormant() || resource.registrar().isSettled());
  }

  /** See {@link Sockets#longRestart}. */
  public Optional<Duration> longRestart() {
    return sockets.longRestart();
  }

  public Snapshot snapshot() {
    scheduler.checkOnLoop();
    return snapshot;
  }

  public List<ResourceStatus> status() {
    scheduler.checkOnLoop();
    return served.values().stream()
        .map(resource ->
            resource
                .registrar()
                .describe(
                    resource
                        .state()
                        .status()
                        .setDormant(resource.isDormant())
                        .setListing(sockets.isListing(resource.state().name()))))
        .toList();
  }

  /** Ends every stream, so that the old pod can serve again. {@link #setMode} starts afresh. */
  public void disconnect() {
    scheduler.checkOnLoop();
    mode = RegistrationMode.YIELD;
    Stream.concat(served.values().stream(), withdrawn.values().stream())
        .forEach(resource -> resource.registrar().close());
  }

  public void close() {
    disconnect();
    closed = true;
  }

  /** {@code lists} has every pool of the snapshot, and {@code last} those whose list changes. */
  void update(
      Snapshot next, Map<ResourceName, DeviceList> lists, Map<ResourceName, LastList> last) {
    scheduler.checkOnLoop();
    boolean statusChanged =
        !next.files().equals(snapshot.files())
            || !next.general().equals(snapshot.general())
            || next.awaitsLabels() != snapshot.awaitsLabels();
    snapshot = next;
    for (ResourceName name : List.copyOf(served.keySet())) {
      if (!lists.containsKey(name)) {
        withdraw(requireNonNull(served.remove(name)));
      }
    }
    for (PublishedPool published : next.published()) {
      ResourceName name = published.pool().name();
      statusChanged |=
          updateResource(
              published, requireNonNull(lists.get(name)), last.getOrDefault(name, LastList.LISTED));
    }
    // Scans are regular, so this finds a deleted socket even if inotify has missed it.
    checkSockets();
    if (statusChanged) {
      changed.run();
    }
  }

  /** Sends an unchanged list again. */
  void resend(ResourceName name) {
    scheduler.checkOnLoop();
    Optional.ofNullable(served.get(name))
        .ifPresent(resource -> resource.registrar().listChanged(LastList.LISTED));
  }

  /** Returns whether the resource's status has changed. */
  private boolean updateResource(PublishedPool published, DeviceList list, LastList last) {
    Pool pool = published.pool();
    boolean added = !served.containsKey(pool.name());
    Resource resource =
        served.computeIfAbsent(
            pool.name(),
            name ->
                Objects.requireNonNullElseGet(
                    withdrawn.remove(name), () -> create(published, list)));
    Pool before = resource.state().published().pool();
    DevicePluginOptions options = resource.state().options();
    boolean listChanged = resource.state().update(published, list);
    if (listChanged) {
      resource.registrar().listChanged(last);
    }
    // The kubelet reads the options only at a registration.
    if (!resource.state().options().equals(options)) {
      resource.registrar().registerAgain();
    }
    boolean statusChanged =
        added
            || listChanged
            || !before.adapters().equals(pool.adapters())
            || !before.selected().equals(pool.selected());
    if (statusChanged) {
      LOG.info(
          "{}: {} of {} healthy{}",
          pool.name(),
          list.healthyIds().count(),
          Text.count(list.devices().size(), "device"),
          pool.shortfall().isEmpty() ? "" : ": " + pool.shortfall());
    }
    resource.updateBootHandover();
    applyMode(resource);
    return statusChanged
        || !before.attached(PortState.class).equals(pool.attached(PortState.class));
  }

  private Resource create(PublishedPool published, DeviceList list) {
    ResourceState state =
        new ResourceState(
            published, list, scheduler, () -> scheduler.execute(this::failureChanged));
    Runnable registrationChanged =
        () -> {
          Optional.ofNullable(served.get(state.name())).ifPresent(Resource::updateBootHandover);
          changed.run();
        };
    return new Resource(
        state,
        new Registrar(
            state.name(), sockets.opener(state, allocations), scheduler, registrationChanged),
        new BootHandover(state.name(), sockets::releaseFromBoot));
  }

  private void checkSockets() {
    Map<Endpoint, Registrar> active = new LinkedHashMap<>();
    for (Resource resource : served.values()) {
      resource
          .registrar()
          .activeEndpoint()
          .ifPresent(endpoint -> active.put(endpoint, resource.registrar()));
    }
    sockets.findDeleted(
        active.keySet(), endpoint -> requireNonNull(active.get(endpoint)).socketDeleted(endpoint));
    // A measurement keeps the kubelet busy, which would delay a handover.
    if (mode == RegistrationMode.SERVE) {
      active.keySet().stream().findFirst().ifPresent(sockets::measureKubelet);
    }
  }

  private void failureChanged() {
    for (Resource resource : served.values()) {
      // The kubelet picks IDs from the last list that it got, so that list was another plugin's.
      if (resource.state().wasAskedForUnknownId()) {
        resource.registrar().registerAgain();
      }
    }
    if (served.values().stream().anyMatch(resource -> !resource.state().failure().isEmpty())) {
      allocateFailed.run();
    }
    changed.run();
  }

  private void applyMode(Resource resource) {
    resource.registrar().setMode(resource.isDormant() ? RegistrationMode.YIELD : mode);
  }

  /**
   * Sends an empty list first: a stream that just ends leaves the old capacity on the Node for five
   * minutes.
   */
  private void withdraw(Resource resource) {
    ResourceName name = resource.state().name();
    LOG.info("{}: withdrawn, because it has left the config", name);
    PublishedPool last = resource.state().published();
    Pool empty = last.pool().withDevices(Devices.none(), "").withOptions(PoolOptions.DEFAULT);
    resource.state().update(new PublishedPool(empty, "", true, last.startCheck()), NO_DEVICES);
    resource.registrar().listChanged(LastList.LISTED);
    withdrawn.put(name, resource);
    closeWhenSent(name, resource);
  }

  /** A kubelet that has missed the end of the last stream would list the devices for ever. */
  private void closeWhenSent(ResourceName name, Resource resource) {
    scheduler.after(
        ResourceState.OVERLAP,
        () -> {
          if (resource.equals(withdrawn.get(name))
              && resource.registrar().isBusy()
              && mode != RegistrationMode.YIELD) {
            closeWhenSent(name, resource);
          } else if (withdrawn.remove(name, resource)) {
            resource.registrar().close();
          }
        });
  }
}
