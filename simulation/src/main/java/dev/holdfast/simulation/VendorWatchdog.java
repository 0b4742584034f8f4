package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.diagnose.Action;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.PodSelector;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.diagnose.Symptom;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginSocket;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.SocketMatches;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import dev.holdfast.watchdog.thirdparty.ReconnectRecords;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One run of the watchdog on a {@link VendorNode}: the production {@link Expectations}, {@link
 * Diagnosis} and {@link ReconnectRecords}.
 */
final class VendorWatchdog {
  private static final String RESOURCE = SimVendorPlugin.RESOURCE;
  private static final Duration DIAL_TIMEOUT = Duration.ofSeconds(10);
  private static final PodSelector PLUGIN_POD = new PodSelector("vendor", "app=plugin");
  private static final PodSelector DRIVER_POD = new PodSelector("vendor", "app=driver");

  final SimProcess process;
  private final VendorNode node;
  private final Policy policy;
  private final Expectations expectations;
  private final ReconnectRecords records;
  private final Map<String, Instant> firstSeen = new HashMap<>();
  private String seenServing = "";
  private History history;
  private List<ResourceDiagnosis> resources = List.of();
  private Runnable cancelPass = () -> {};
  private Instant nextPass = Instant.MAX;

  VendorWatchdog(VendorNode node) {
    this.node = node;
    process = new SimProcess(node.time);
    Policy usual = Policy.DEFAULT;
    policy =
        new Policy(
            true,
            usual.nodeGrace(),
            usual.startupGrace(),
            usual.frozenAfter(),
            usual.reregisterLimit(),
            new Policy.ThirdParty(
                Duration.ofSeconds(20),
                usual.thirdParty().draGrace(),
                node.deletesPods
                    ? Map.of(RESOURCE, PLUGIN_POD, SimDraDriver.NAME, DRIVER_POD)
                    : Map.of()));
    SimState state = new SimState(node.disk, () -> false, node.flaw);
    expectations =
        new Expectations(
            ExpectRule.from(new Environment(Map.of("E", SimDraDriver.NAME)), "E"),
            Set.of(RESOURCE),
            new HighestCounts(Storage.NONE),
            new HighestCounts(state.open("counts")),
            new PciCounter(Path.of("host")));
    records = new ReconnectRecords(state.open("reconnects"), node.time);
    history = History.startingAt(node.time.instant());
    wake();
  }

  boolean alertsOn(String resource) {
    return resources.stream()
        .anyMatch(each -> each.name().equals(resource) && !each.alerts().isEmpty());
  }

  boolean knowsThePluginsList() {
    return seenServing.equals(socketAndRun());
  }

  private String socketAndRun() {
    return node.plugin.identity + "/" + node.kubelet.run();
  }

  void wake() {
    reconcileWithin(Duration.ofMillis(100));
  }

  private void reconcileWithin(Duration delay) {
    if (node.time.instant().plus(delay).isBefore(nextPass)) {
      cancelPass.run();
      nextPass = node.time.instant().plus(delay);
      cancelPass = process.after(delay, this::reconcile);
    }
  }

  private void reconcile() {
    nextPass = Instant.MAX;
    Observation observed = observe();
    DiagnosisResult next =
        Diagnosis.of(observed, expectations.update(observed).counts(), 3, policy, history);
    history = next.history();
    resources = next.resources();
    // If it calls the plugin's own list a displacement, it has learnt another process's.
    if (node.isServed()
        && resources.stream().noneMatch(each -> each.symptom() == Symptom.DISPLACED)
        && observed.nodeCount(RESOURCE).orElse(0) == SimVendorPlugin.DEVICES
        && node.healthy == SimVendorPlugin.DEVICES) {
      seenServing = socketAndRun();
    }
    for (NodeEvent event : next.events()) {
      node.trace(event.reason().text() + ": " + event.message());
      node.warnings += event.reason().isWarning() ? 1 : 0;
    }
    next.actions().forEach(this::apply);
    reconcileWithin(Durations.min(next.requeueAfter().orElse(SimWatchdog.POLL), SimWatchdog.POLL));
  }

  private Observation observe() {
    ModelKubelet model = node.kubelet;
    KubeletView kubelet =
        new KubeletView(
            Path.of("kubelet.sock"),
            model.isUp() ? SocketState.LISTENING : SocketState.DEAD,
            Optional.of(model.healthyIds()).filter(_ -> model.isUp()),
            false,
            List.of(),
            Optional.of(
                node.flaw == Flaw.IGNORES_THE_CHECKPOINT
                    ? Map.of(RESOURCE, 1)
                    : model.checkpoint.healthyCounts()),
            Optional.empty(),
            Optional.empty());
    SimVendorPlugin plugin = node.plugin;
    Instant since = firstSeen.computeIfAbsent(socketAndRun(), _ -> node.time.instant());
    PluginSocket socket =
        new PluginSocket(Path.of("gpu.sock"), plugin.identity, since, plugin.state());
    Map<String, SocketMatches> sockets =
        Map.of(
            RESOURCE,
            new SocketMatches(
                "gpu.sock", node.inRegistry, plugin.socketExists ? List.of(socket) : List.of()),
            SimDraDriver.NAME,
            node.driver.sockets());
    return new Observation(
        node.time.instant(),
        new PluginView.ThirdParty(),
        kubelet,
        Optional.of(node.view()),
        new ThirdPartyView(
            sockets, records.update(sockets, kubelet), Optional.of(node.driver.view())),
        Optional.empty());
  }

  private void apply(Action action) {
    node.actions++;
    node.trace(action.getClass().getSimpleName());
    switch (action) {
      case Action.Reconnect reconnect -> reconnect(reconnect.socket());
      case Action.DeletePod delete when delete.pod().equals(DRIVER_POD) -> {
        node.require(!node.driver.isServing(), "the pod of a driver that served was deleted");
        node.driver.restart();
      }
      case Action.DeletePod _ -> {
        node.require(!node.isServed(), "the pod of a plugin that served was deleted");
        node.replacePlugin(Duration.ofSeconds(3));
      }
      default -> node.require(false, "nothing called for " + action);
    }
  }

  private void reconnect(PluginSocket socket) {
    node.require(
        node.healthy > 0 || !node.isServed(),
        "a plugin that called its devices unhealthy was reconnected");
    SimVendorPlugin plugin = node.plugin;
    Runnable succeeded = records.begin(RESOURCE, socket);
    Runnable fault = node.duringReconnect;
    node.duringReconnect = () -> {};
    fault.run();
    if (!node.kubelet.isUp()) {
      return;
    }
    if (plugin.isReachable()) {
      boolean samePath = node.flaw == Flaw.REUSES_THE_PATH && !plugin.registrations.isEmpty();
      node.kubelet.register(samePath ? plugin.registrations.getFirst() : plugin.endpoint());
      process.soon(succeeded);
    } else {
      node.kubelet.later(DIAL_TIMEOUT, node.kubelet.resource(RESOURCE)::dialFailed);
      if (node.flaw == Flaw.IGNORES_A_FAILED_DIAL) {
        succeeded.run();
      }
    }
  }
}
