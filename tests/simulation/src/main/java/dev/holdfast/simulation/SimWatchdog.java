package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.watchdog.Loop;
import dev.holdfast.watchdog.act.RolloutGate;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.status.NodeStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The watchdog beside Holdfast's plugin. */
final class SimWatchdog extends SimLoop {
  static final Policy POLICY = Policy.DEFAULT;

  final Instant started;
  final String countsAtStart;
  private final SimPod pod;
  private final SimNode node;
  private final SimState state;
  private final Loop loop;
  private boolean speaksForNode;

  SimWatchdog(SimPod pod) {
    super(pod.installation.node);
    this.pod = pod;
    node = pod.installation.node;
    started = node.time.instant();
    countsAtStart = pod.installation.disk.getOrDefault("counts", "");
    state = new SimState(node, pod.installation.disk);
    RolloutGate gate =
        new RolloutGate(
            Optional.of(pod.installation.id),
            pod::seesAnotherPodsSocket,
            () -> pod.installation.owner != null,
            pod::lastHeldByHook,
            started);
    loop =
        new Loop(
            POLICY,
            _ -> node.observe(pod, state.flush()),
            _ -> List.of(),
            new Expectations(
                List.of(),
                Set.of(),
                new HighestCounts(state.open("counts")),
                new HighestCounts(Storage.NONE),
                new PciCounter(Path.of("host")),
                new HardwareHistory(
                    state::open, _ -> Set.of(), node.bootedAt.toString(), POLICY.nodeGrace())),
            alarmFile(state, node.bootedAt.toString()),
            Optional.of(gate).filter(_ -> !pod.gateOpen),
            this);
    reconcileWithin(Duration.ZERO);
  }

  /** Whether an open alarm is about this resource, or about a plugin that can serve none. */
  boolean alertsOn(String resource) {
    return alarms().open().stream()
        .filter(alarm ->
            alarm.subject().check() != Subject.Check.SERVING || node.flaw != Flaw.WAITS_WITHOUT_END)
        .anyMatch(alarm ->
            alarm.subject().isResource(resource)
                || List.of(Subject.PROCESS, Subject.CRASHES).contains(alarm.subject())
                || alarm.symptom() == Symptom.HOST_MOUNT_MISSING);
  }

  /** Whether what it knows of the alarms is stored for the next watchdog. */
  boolean hasStoredItsAlarms() {
    return speaksForNode && !state.hasUnwritten();
  }

  @Override
  Loop loop() {
    return loop;
  }

  /** The model has no heartbeats and no watch, so this stands in for their wake-ups. */
  @Override
  boolean isUnchangedSince(Observation last) {
    Observation now = node.observe(pod, Optional.empty());
    return now.status().isPresent()
        && now.node().equals(last.node())
        && now.kubelet().listed().equals(last.kubelet().listed());
  }

  @Override
  void afterPass(Loop.Result result, boolean first) {
    node.invariants.afterPass(pod.installation, this, result.status().diagnosis(), first);
    if (result.mustExit()) {
      pod.killWatchdog();
    }
  }

  @Override
  public int budgetLeft() {
    return pod.installation.budgetLeft();
  }

  @Override
  public void openGate() {
    pod.gateOpen = true;
  }

  @Override
  public void setCondition(NodeStatus status) {
    speaksForNode = true;
  }

  @Override
  public void leaveConditionAlone() {
    speaksForNode = false;
  }

  @Override
  public void send(NodeEvent event) {
    node.require(!node.paused, "an event was sent during a pause");
    super.send(event);
  }

  @Override
  public Optional<NodeEvent> apply(Action action, Set<String> ended) {
    node.actions++;
    node.trace(pod + ":", action);
    node.require(!node.paused || action instanceof Action.Kill, "a repair was made during a pause");
    switch (action) {
      case Action.Wake _ -> pod.plugin().ifPresent(plugin -> plugin.process.soon(plugin::wake));
      case Action.Reregister request ->
          pod.plugin()
              .ifPresent(plugin ->
                  plugin.process.soon(
                      () -> plugin.reregister(request.resource(), request.registration())));
      case Action.RegisterAgain(String resource) ->
          pod.plugin()
              .ifPresent(plugin -> plugin.process.soon(() -> plugin.registerAgain(resource)));
      case Action.Exit _ -> {
        pod.installation.exits.add(node.time.instant());
        pod.killPlugin();
      }
      case Action.Kill _ -> {
        node.require(pod.hangs(), "a plugin that did not hang was killed");
        pod.killPlugin();
      }
      case Action.DeletePod _, Action.Reconnect _, Action.Remount _ ->
          node.require(false, "nothing called for " + action);
    }
    return Optional.empty();
  }

  @Override
  public String toString() {
    return pod.toString();
  }
}
