package dev.holdfast.simulation;

import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.VirtualTime;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node with another vendor's device plugin and DRA driver, and the watchdog alone. */
final class VendorNode {
  static final String RESOURCE = SimVendorPlugin.RESOURCE;
  private static final Logger LOG = LoggerFactory.getLogger(VendorNode.class);

  final VirtualTime time = new VirtualTime();
  final RandomGenerator random;
  final Flaw flaw;
  final ModelKubelet kubelet;
  final boolean inRegistry;
  final boolean deletesPods;
  final Map<String, String> disk = new HashMap<>();
  final SimDraDriver driver;
  SimVendorPlugin plugin;
  VendorWatchdog watchdog;
  int healthy = SimVendorPlugin.DEVICES;
  int faultSteps;
  long actions;
  long warnings;

  /** Runs once, when the watchdog is about to register the plugin. */
  Runnable duringReconnect = () -> {};

  private final String name;
  private int allocatable;
  private int capacity;

  VendorNode(long seed, Flaw flaw) {
    this.flaw = flaw;
    random = new SplittableRandom(seed);
    Generation generation =
        List.of(Generation.values()).get(random.nextInt(Generation.values().length));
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
        Map.of(),
        false,
        kubelet.generation.minor,
        Map.of(RESOURCE, allocatable),
        Map.of(RESOURCE, capacity),
        Optional.empty());
  }

  /** As likely to be a few milliseconds, where the races are, as many seconds. */
  Duration span() {
    return Duration.ofMillis((long) Math.pow(60_000, random.nextDouble()));
  }

  void inFault(Duration delay, Runnable step) {
    faultSteps++;
    time.after(
        delay,
        () -> {
          faultSteps--;
          step.run();
        });
  }

  void require(boolean condition, String otherwise) {
    if (!condition) {
      trace(otherwise);
      throw new AssertionError(name + ": " + otherwise);
    }
  }

  void trace(String what) {
    LOG.info("at {}: {}", time.instant(), what);
  }

  private void report() {
    if (kubelet.isUp()) {
      allocatable = kubelet.resource(RESOURCE).healthy().size();
      capacity = kubelet.resource(RESOURCE).capacity();
    }
    time.after(Duration.ofSeconds(10), this::report);
  }
}
