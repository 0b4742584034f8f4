package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.watchdog.Loop;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.PodSelector;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.Safeguard;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import dev.holdfast.watchdog.thirdparty.ReconnectRecords;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The watchdog alone on a {@link VendorNode}, with the production {@link ReconnectRecords}. */
final class VendorWatchdog extends SimLoop {
  private static final String RESOURCE = SimVendorPlugin.RESOURCE;
  private static final Duration DIAL_TIMEOUT = Duration.ofSeconds(10);
  private static final PodSelector PLUGIN_POD = new PodSelector("vendor", "app=plugin");
  private static final PodSelector DRIVER_POD = new PodSelector("vendor", "app=driver");

  private final VendorNode node;
  private final Loop loop;
  private final ReconnectRecords records;
  private final Map<String, Instant> firstSeen = new HashMap<>();
  private final Instant startedAt;
  private String seenServing = "";
  private String answered = "";

  VendorWatchdog(VendorNode node) {
    super(node);
    this.node = node;
    startedAt = node.time.instant();
    Policy usual = Policy.DEFAULT;
    Policy policy =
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
                    : Map.of(),
                Optional.empty()));
    SimState state = new SimState(node.disk, () -> false, node.flaw);
    Expectations expectations =
        new Expectations(
            ExpectRule.from(new Environment(Map.of("E", SimDraDriver.NAME)), "E"),
            Set.of(RESOURCE),
            new HighestCounts(Storage.NONE),
            new HighestCounts(state.open("counts")),
            new PciCounter(Path.of("host")),
            new HardwareHistory(state::open, _ -> Set.of(), "boot", policy.nodeGrace()));
    records = new ReconnectRecords(state.open("reconnects"), node.time);
    loop =
        new Loop(
            policy,
            _ -> observe(),
            _ -> List.of(),
            expectations,
            alarmFile(state, "boot"),
            Optional.empty(),
            this);
    wake();
  }

  boolean alertsOn(String resource) {
    return alarms().open().stream().anyMatch(alarm -> alarm.subject().isResource(resource));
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

  @Override
  Loop loop() {
    return loop;
  }

  @Override
  public int budgetLeft() {
    return 3;
  }

  @Override
  public void send(NodeEvent event) {
    super.send(event);
    boolean isFrozen = node.plugin.state() instanceof PluginSocket.Unresponsive;
    if (event.message().startsWith(RESOURCE) && isFrozen) {
      if (event.message().contains(Symptom.PLUGIN_FROZEN.description())) {
        node.reportedFreeze = node.plugin.state();
      }
      node.require(
          event.reason() != Reason.RESOURCE_RESTORED
              || !node.plugin.state().equals(node.reportedFreeze),
          "a plugin that was still frozen was called restored");
    }
  }

  @Override
  public void openGate() {
    node.require(false, "a watchdog that has no gate opened one");
  }

  @Override
  void afterPass(Loop.Result result, boolean first) {
    Observation observed = result.status().observed();
    List<ResourceDiagnosis> resources = result.status().diagnosis().resources();
    // If it calls the plugin's own list a displacement, it has learnt another process's.
    if (node.isServed()
        && resources.stream().noneMatch(each -> each.symptom() == Symptom.DISPLACED)
        && observed.nodeCount(RESOURCE).orElse(0) == SimVendorPlugin.DEVICES
        && node.healthy == SimVendorPlugin.DEVICES) {
      seenServing = socketAndRun();
    }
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
    boolean trusts =
        node.flaw == Flaw.TRUSTS_A_FROZEN_PLUGIN
            && !Durations.elapsed(startedAt, Policy.DEFAULT.frozenAfter(), node.time.instant());
    PluginSocket.State state = trusts ? new PluginSocket.Answering() : plugin.state();
    if (state instanceof PluginSocket.Unresponsive(Instant frozenAt)) {
      state = new PluginSocket.Unresponsive(Collections.max(List.of(frozenAt, startedAt)));
    } else if (state instanceof PluginSocket.Answering) {
      answered = plugin.identity;
    }
    List<PluginSocket> found =
        plugin.socketExists
            ? List.of(new PluginSocket(Path.of("gpu.sock"), plugin.identity, since, state))
            : List.of();
    Map<String, SocketMatches> sockets =
        Map.of(
            RESOURCE,
            // A socket in the registry has a name only once it has answered.
            node.inRegistry && !answered.equals(plugin.identity)
                ? new SocketMatches("gpu.sock", true, List.of(), found)
                : new SocketMatches("gpu.sock", node.inRegistry, found),
            SimDraDriver.NAME,
            node.driver.sockets());
    return new Observation(
        node.time.instant(),
        new PluginView.ThirdParty(),
        kubelet,
        Optional.of(node.view()),
        new ThirdPartyView(
            sockets, records.update(sockets, kubelet), Optional.of(node.driver.view())),
        Map.of(Safeguard.NODE_WATCH, new Safeguard.Works()),
        Optional.empty(),
        node.bootedAt);
  }

  @Override
  public Optional<NodeEvent> apply(Action action, Set<String> ended) {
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
    return Optional.empty();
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

  @Override
  public String toString() {
    return "the watchdog";
  }
}
