package dev.holdfast.simulation;

import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A node with another vendor's device plugin and DRA driver, and the watchdog alone. */
final class VendorNode extends SeededNode {
  static final String RESOURCE = SimVendorPlugin.RESOURCE;

  final ModelKubelet kubelet;
  final Instant bootedAt = time.instant();
  final boolean inRegistry;
  final boolean deletesPods;
  final Map<String, String> disk = new HashMap<>();
  final SimDraDriver driver;
  SimVendorPlugin plugin;
  VendorWatchdog watchdog;
  int healthy = SimVendorPlugin.DEVICES;

  /** The freeze that an event last reported. Each freeze has its own start, so no two are equal. */
  PluginSocket.State reportedFreeze = new PluginSocket.Answering();

  /** Runs once, when the watchdog is about to register the plugin. */
  Runnable duringReconnect = () -> {};

  private final String name;
  private int allocatable;
  private int capacity;

  VendorNode(long seed, Flaw flaw) {
    super(seed, flaw);
    Generation generation = pick(List.of(Generation.values()));
    inRegistry = random.nextBoolean();
    deletesPods = random.nextBoolean();
    name =
        "third-party seed %s (%s, registry %s, pod deletion %s)"
            .formatted(seed, generation, inRegistry, deletesPods);
    kubelet = new ModelKubelet(generation, time, random);
    plugin = new SimVendorPlugin(this);
    driver = new SimDraDriver(this);
    watchdog = new VendorWatchdog(this);
    report();
  }

  /** Whether a pod would get one of the plugin's own devices, if it has any. */
  boolean isServed() {
    ModelResource resource = kubelet.resource(RESOURCE);
    return resource.healthy().equals(OtherPlugin.numbered(healthy))
        && resource.answering().filter(plugin.registrations::contains).isPresent();
  }

  void replacePlugin(Duration gap) {
    SimVendorPlugin old = plugin;
    trace("the plugin ends");
    old.end(random.nextBoolean());
    watchdog.wake();
    inFault(
        gap,
        () -> {
          if (plugin.equals(old)) {
            trace("a new plugin starts");
            plugin = new SimVendorPlugin(this);
            watchdog.wake();
          }
        });
  }

  void restartKubelet(Duration gap) {
    if (!kubelet.isUp()) {
      return;
    }
    trace("the kubelet stops");
    kubelet.stop();
    inFault(
        gap,
        () -> {
          trace("the kubelet starts");
          kubelet.start();
          plugin.socketExists &= inRegistry;
          SimVendorPlugin found = plugin;
          found.process.after(Duration.ofMillis(random.nextInt(1, 1000)), found::register);
          driver.onKubeletStart();
          watchdog.wake();
        });
  }

  NodeView view() {
    return new NodeView(
        NodeView.State.READY,
        bootedAt,
        Map.of(),
        false,
        kubelet.generation.minor,
        Map.of(RESOURCE, allocatable),
        Map.of(RESOURCE, capacity),
        Optional.empty());
  }

  @Override
  String name() {
    return name;
  }

  private void report() {
    if (kubelet.isUp()) {
      allocatable = kubelet.resource(RESOURCE).healthy().size();
      capacity = kubelet.resource(RESOURCE).capacity();
    }
    time.after(Duration.ofSeconds(10), this::report);
  }
}
