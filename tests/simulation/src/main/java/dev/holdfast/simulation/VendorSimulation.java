package dev.holdfast.simulation;

import dev.holdfast.common.time.Durations;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.watchdog.alarm.Policy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs the rules for other vendors' plugins and drivers through a seeded sequence of faults. */
public final class VendorSimulation {
  private static final String RESOURCE = SimVendorPlugin.RESOURCE;
  private static final Duration SECOND = Duration.ofSeconds(1);
  // The grace, and the time that the watchdog and the Node may need to show the fault.
  private static final Duration SLACK = Duration.ofSeconds(30);
  private static final Duration LIMIT = Duration.ofMinutes(20);
  private static final Duration CALM = Duration.ofMinutes(1);

  /** How a sequence ended. */
  public enum Outcome {
    REPAIRED,
    /** No remedy was set up or allowed, and an alarm asked for a restart. */
    RESTARTED_BY_HAND,
    /** Another process left no sign that the watchdog can read. The manual names each case. */
    HIDDEN
  }

  private final VendorNode node;
  private final List<SimSocket> others = new ArrayList<>();
  private boolean hidden;
  private final Map<String, Integer> silentSeconds = new HashMap<>();

  private VendorSimulation(VendorNode node) {
    this.node = node;
  }

  /** Throws if a rule is broken. */
  public static Outcome run(long seed, Flaw flaw) {
    return new VendorSimulation(new VendorNode(seed, flaw)).run();
  }

  private Outcome run() {
    pass(Duration.ofSeconds(30));
    node.require(isWell() && node.warnings == 0, "it did not start cleanly");
    for (int left = node.random.nextInt(1, 9); left > 0; left--) {
      inject();
      pass(node.span());
    }
    boolean unaided = awaitWell();
    if (hidden) {
      return Outcome.HIDDEN;
    }
    if (!unaided) {
      // What is left needs a restart, which the watchdog has asked a person for.
      // Devices that the plugin last called unhealthy get no remedy, which the manual says.
      if (!node.kubelet.resource(RESOURCE).keepsAnUnhealthyList()) {
        node.require(!node.deletesPods, "it never recovered, though it could delete the pod");
        node.require(node.isServed() || !node.plugin.isReachable(), "a live plugin stayed lost");
      }
      node.replacePlugin(SECOND);
      node.driver.restart();
      node.require(awaitWell(), "an alarm outlasted its fault");
    }
    long before = node.actions + node.warnings;
    pass(CALM);
    node.require(
        isWell() && node.actions + node.warnings == before, "something acted on a healthy node");
    if (anotherFailedToRegister()) {
      return Outcome.HIDDEN;
    }
    checkThatALaterLossIsRepaired();
    return unaided ? Outcome.REPAIRED : Outcome.RESTARTED_BY_HAND;
  }

  private void checkThatALaterLossIsRepaired() {
    node.duringReconnect = () -> {};
    cutStreams();
    pass(SECOND);
    node.require(
        node.kubelet.resource(RESOURCE).healthy().isEmpty() || node.isServed(),
        "the kubelet missed a later loss");
    pass(Duration.ofSeconds(6));
    node.require(
        node.isServed() || !node.plugin.isReachable(), "a later loss was not repaired in 7 s");
  }

  private boolean awaitWell() {
    Instant deadline = node.time.instant().plus(LIMIT);
    Instant wellSince = node.time.instant();
    while (!Durations.elapsed(wellSince, CALM, node.time.instant())) {
      pass(SECOND);
      if (!isWell() || node.faultSteps > 0) {
        wellSince = node.time.instant();
        if (wellSince.isAfter(deadline)) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean isWell() {
    return node.isServed()
        && node.driver.isServing()
        && !node.watchdog.alertsOn(RESOURCE)
        && !node.watchdog.alertsOn(SimDraDriver.NAME);
  }

  private void pass(Duration duration) {
    node.time.advance(Duration.ofMillis(duration.toMillisPart()));
    for (long second = 0; second < duration.toSeconds(); second++) {
      node.time.advance(SECOND);
      hidden = isHidden();
      checkAlert(
          RESOURCE, node.isServed() || hidden || isServedByAnother(), Policy.DEFAULT.nodeGrace());
      checkAlert(
          SimDraDriver.NAME, node.driver.isServing(), Policy.DEFAULT.thirdParty().draGrace());
    }
  }

  /**
   * From 1.37, another process's list that was there before the plugin's own was seen. Before 1.37,
   * a list that arrived over a displacement before that was seen, or a stream's end that the
   * kubelet has missed.
   */
  private boolean isHidden() {
    ModelResource resource = node.kubelet.resource(RESOURCE);
    boolean listsOurs = resource.healthy().equals(OtherPlugin.numbered(node.healthy));
    return node.kubelet.generation == Generation.ALL_KEPT
        ? !listsOurs && !resource.healthy().isEmpty() && !node.watchdog.knowsThePluginsList()
        : resource.listsForAStoppedEndpoint()
            || (anotherFailedToRegister()
                && !resource.healthy().isEmpty()
                && resource.hasLostItsStream());
  }

  /** The kubelet then misses the end of the plugin's stream, and nothing on the node shows that. */
  private boolean anotherFailedToRegister() {
    return node.kubelet
        .resource(RESOURCE)
        .failedRegistration()
        .filter(others::contains)
        .isPresent();
  }

  /** Before 1.37, another process with as many devices looks like the plugin while it runs. */
  private boolean isServedByAnother() {
    ModelResource resource = node.kubelet.resource(RESOURCE);
    return node.kubelet.generation != Generation.ALL_KEPT
        && resource.healthy().size() == SimVendorPlugin.DEVICES
        && resource.answering().filter(others::contains).isPresent();
  }

  private void checkAlert(String resource, boolean usable, Duration grace) {
    int silent =
        usable || node.watchdog.alertsOn(resource)
            ? 0
            : silentSeconds.getOrDefault(resource, 0) + 1;
    silentSeconds.put(resource, silent);
    node.require(
        silent <= grace.plus(SLACK).toSeconds(),
        resource + " was not usable, and no alarm was open");
  }

  private void inject() {
    switch (node.random.nextInt(12)) {
      case 0, 1 -> cutStreams();
      case 2 -> displace();
      case 3 -> node.replacePlugin(node.span());
      case 4 -> node.restartKubelet(node.span());
      case 5 -> {
        node.duringReconnect = restart();
        cutStreams();
      }
      case 6 -> {
        setHealthy(node.random.nextBoolean() ? 0 : SimVendorPlugin.DEVICES - 1);
        node.inFault(node.span(), () -> setHealthy(SimVendorPlugin.DEVICES));
      }
      case 7 -> {
        node.trace("the plugin freezes");
        SimProcess process = node.plugin.process;
        process.freeze();
        node.inFault(node.span(), process::thaw);
      }
      case 8 -> {
        node.trace("another plugin's list rewrites the checkpoint");
        node.kubelet.later(node.span(), node.kubelet.checkpoint::write);
      }
      case 9 -> restartWatchdog();
      case 10 -> {
        node.trace("the driver loses its slices");
        node.driver.loseSlices();
      }
      default -> {
        node.trace("the driver ends");
        node.driver.end(node.random.nextBoolean());
      }
    }
  }

  private Runnable restart() {
    return switch (node.random.nextInt(3)) {
      case 0 -> () -> node.replacePlugin(node.span());
      case 1 -> () -> node.restartKubelet(node.span());
      default -> this::restartWatchdog;
    };
  }

  private void restartWatchdog() {
    node.trace("the watchdog restarts");
    node.watchdog.process.end();
    node.watchdog = new VendorWatchdog(node);
    // The last poll and the last step of the stored downtime are lost.
    silentSeconds.replaceAll((_, seconds) -> Math.max(0, seconds - 10));
  }

  private void cutStreams() {
    node.trace("the streams are cut");
    node.plugin.registrations.forEach(node.kubelet::endStream);
  }

  private void setHealthy(int healthy) {
    node.trace(healthy + " devices are healthy");
    node.healthy = healthy;
    node.plugin.sendHealth();
  }

  private void displace() {
    List<String> ids =
        OtherPlugin.numbered(node.random.nextBoolean() ? 3 : SimVendorPlugin.DEVICES).stream()
            .map(id -> "other-" + id)
            .toList();
    node.trace("another process lists " + ids);
    SimSocket socket =
        new SimSocket(
            node.kubelet,
            RESOURCE,
            new SimProcess(node.time),
            null,
            false,
            () -> ids,
            SimCompetingPlugins.SENDS_ITS_LIST);
    others.add(socket);
    node.kubelet.register(socket);
    node.inFault(Duration.ofMillis(node.random.nextInt(10, 3000)), socket::close);
  }
}
