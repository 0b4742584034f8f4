package dev.holdfast.watchdog.diagnose;

import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.PluginSocket;
import dev.holdfast.watchdog.observe.SocketMatches;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Checks that the kubelet has not lost a third-party plugin, and that the plugin is not frozen. If
 * set up, it reconnects the plugin, and in the end deletes its pod. Such a plugin reports no
 * status, so the rule goes by the kubelet and the Node.
 */
final class ThirdPartyRule {
  private final Evaluation eval;
  private final String resource;
  private final Counts counts;
  private final ReconnectRule reconnect;
  private final Escalation escalation;

  ThirdPartyRule(Evaluation eval, String resource, Counts counts) {
    this.eval = eval;
    this.resource = resource;
    this.counts = counts;
    this.reconnect = new ReconnectRule(eval, resource, counts);
    this.escalation = new Escalation(eval, resource, counts);
  }

  /** The state of waiting, if any, in which nothing is done about a third party. */
  static Optional<Symptom> waiting(Evaluation eval) {
    if (eval.isPaused() || !eval.observed.actsForNode()) {
      return Optional.of(eval.isPaused() ? Symptom.PAUSED : Symptom.HANDOVER);
    }
    return Optional.of(Symptom.KUBELET_DOWN).filter(_ -> eval.observed.kubelet().isDown());
  }

  ResourceHistory.Update evaluate(ResourceHistory old) {
    ResourceHistory before =
        old.withReconnect(
            reconnect.update(
                old.reconnect(),
                old.registration().alert().isEmpty()
                    || old.registration().isFiring(Symptom.NODE_STALE)));
    Symptom symptom = waiting(eval).orElseGet(() -> symptom(before));
    AlertState state =
        symptom == Symptom.DISCONNECTED
            ? before.registration().withSymptom(symptom, sockets(), eval.now)
            : before.registration().withSymptom(symptom, eval.now);
    if (symptom == Symptom.NODE_STALE || (symptom == Symptom.HEALTHY && hasDevicesOrNeedsNone())) {
      ResourceHistory served = before.withRegistration(whileServed(state));
      return new ResourceHistory.Update(reconnectIfALossMayBeMissed(served), "");
    }
    ResourceHistory next = before.withRegistration(state.notClear());
    return switch (symptom) {
      case DISCONNECTED, UNREGISTERED, DISPLACED -> onLoss(next);
      case PLUGIN_FROZEN ->
          // If the watchdog itself was stopped, the answer may be waiting to be read.
          escalateAfter(
              Evaluation.SETTLE,
              next,
              describeSockets()
                  + ", and one Allocate call to it would stop every pod from starting on this"
                  + " node");
      case PLUGIN_DOWN ->
          escalateAfter(
              eval.policy.nodeGrace(),
              next,
              describeSockets() + ", though the kubelet lists its devices");
      default -> new ResourceHistory.Update(next, "");
    };
  }

  /**
   * A Node that only trails the kubelet ends an alert, and one that stays behind raises its own.
   */
  private AlertState whileServed(AlertState state) {
    if (state.symptom() == Symptom.NODE_STALE) {
      if (state.isFiring(Symptom.NODE_STALE)) {
        return state.notClear();
      }
      if (eval.hasLasted(state, eval.policy.nodeGrace())) {
        String plan = " Check the kubelet's connection to the API server.";
        eval.emit(Reason.NODE_STATUS_STALE, escalation.why(Symptom.NODE_STALE, "") + plan);
        return state.notClear().fired();
      }
      eval.requeueWhenLasted(state, eval.policy.nodeGrace());
    }
    return eval.resolveAfter(Evaluation.SETTLE, resource, state);
  }

  private ResourceHistory.Update onLoss(ResourceHistory history) {
    AlertState state = history.registration();
    ReconnectRule.Memory memory = history.reconnect();
    // Confirms the checkpoint's evidence before the kubelet overwrites it.
    eval.requeueWhenLasted(state, Evaluation.SETTLE);
    Optional<String> obstacle = reconnect.obstacle(memory, state.symptom(), history.hadDevices());
    Optional<PluginSocket> socket = reconnect.socket().filter(_ -> obstacle.isEmpty());
    if (socket.isPresent()) {
      Instant dueAt = reconnect.dueAt(socket.get(), memory, state.since());
      eval.requeueAt(dueAt);
      if (eval.hasReached(dueAt) && !isAnotherLossUnconfirmed()) {
        return new ResourceHistory.Update(reconnect(history, socket.get()), "");
      }
    }
    if (reconnect.isPending(socket, memory)) {
      return new ResourceHistory.Update(history, "");
    }
    String detail =
        obstacle
            .map(why -> "no reconnect is possible, because " + why)
            .orElse(memory.last().isPresent() ? "a reconnect did not help" : "");
    return escalateAfter(eval.policy.nodeGrace(), history, detail);
  }

  private ResourceHistory reconnect(ResourceHistory history, PluginSocket socket) {
    AlertState state = history.registration();
    String why = escalation.why(state.symptom(), "");
    if (state.alert().isEmpty() || state.isFiring(Symptom.NODE_STALE)) {
      eval.emit(Reason.RESOURCE_LOST, why + " Reconnecting its plugin.");
    }
    eval.recordFailedRepair(resource, state);
    return history
        .withRegistration(state.fired().withLastAttempt(Optional.of(Repair.Kind.RECONNECT)))
        .withReconnect(reconnect.reconnect(socket, history.reconnect(), why));
  }

  /** A registration that succeeds makes the kubelet notice a later loss again. */
  private ResourceHistory reconnectIfALossMayBeMissed(ResourceHistory history) {
    ReconnectRule.Memory memory = history.reconnect();
    String why =
        resource + ": after a failed reconnect, the kubelet might not have noticed a later loss.";
    return reconnect
        .socket()
        .filter(_ -> reconnect.mayMissALoss() && counts.listed().orElse(0) > 0)
        .filter(socket -> eval.hasReached(reconnect.dueAt(socket, memory, Instant.EPOCH)))
        .map(socket -> history.withReconnect(reconnect.reconnect(socket, memory, why)))
        .orElse(history);
  }

  private ResourceHistory.Update escalateAfter(
      Duration grace, ResourceHistory history, String detail) {
    AlertState state = history.registration();
    AlertState next =
        eval.hasLasted(state, grace)
            ? escalation.escalate(state, escalation.why(state.symptom(), detail))
            : eval.requeueWhenLasted(state, grace);
    return new ResourceHistory.Update(history.withRegistration(next), detail);
  }

  private Symptom symptom(ResourceHistory before) {
    if (counts.expected().orElse(0) > 0 && isFrozen()) {
      return Symptom.PLUGIN_FROZEN;
    }
    if (counts.listed().isEmpty()) {
      return Symptom.UNVERIFIED;
    }
    if (hasDevicesOrNeedsNone()) {
      return symptomWhileListed(before.reconnect());
    }
    if (!before.hadDevices() && eval.isStartingUp(resource) && !canReconnectAtStart(before)) {
      return Symptom.STARTING;
    }
    // Healthy devices in the checkpoint, and none in the kubelet's memory, mean a lost plugin. Any
    // plugin's next list or allocation rewrites the checkpoint, so lasting evidence is kept,
    // unless that list may have been this plugin's own.
    AlertState state = before.registration();
    boolean confirmed =
        isConfirmedLoss(state)
            && state.occurrence().equals(sockets())
            && !reconnect.hasJustSucceeded()
            && !mayJustHaveRegistered();
    if (confirmed || isCheckpointed(resource)) {
      return Symptom.DISCONNECTED;
    }
    // With capacity left, the plugin has called every device unhealthy. DeviceCountRule says so.
    Optional<NodeView> node = eval.observed.readyNode();
    return node.isPresent() && node.get().capacity().getOrDefault(resource, 0) == 0
        ? Symptom.UNREGISTERED
        : Symptom.HEALTHY;
  }

  private Symptom symptomWhileListed(ReconnectRule.Memory memory) {
    if (counts.listed().orElse(0) > 0
        && reconnect.mayMissALoss()
        && reconnect.sockets().filter(sockets -> sockets.live().isEmpty()).isPresent()) {
      return Symptom.PLUGIN_DOWN;
    }
    if (reconnect.isDisplaced(memory)) {
      return Symptom.DISPLACED;
    }
    int listed = counts.listed().orElse(0);
    return listed > 0 && counts.node().orElse(listed) != listed
        ? Symptom.NODE_STALE
        : Symptom.HEALTHY;
  }

  /** A plugin that was lost before the watchdog started need not wait for the start-up grace. */
  private boolean canReconnectAtStart(ResourceHistory history) {
    return (isCheckpointed(resource) || isConfirmedLoss(history.registration()))
        && reconnect
            .socket()
            .filter(socket ->
                eval.hasReached(
                    reconnect.dueAt(socket, ReconnectRule.Memory.INITIAL, Instant.EPOCH)))
            .isPresent();
  }

  private boolean isFrozen() {
    Optional<Instant> frozenAt =
        reconnect
            .sockets()
            .flatMap(SocketMatches::unresponsiveSince)
            .map(since -> since.plus(eval.policy.frozenAfter()));
    frozenAt.ifPresent(eval::requeueAt);
    return frozenAt.filter(eval::hasReached).isPresent();
  }

  /** A reconnect rewrites the checkpoint, and would erase the evidence of that loss. */
  private boolean isAnotherLossUnconfirmed() {
    return eval.history.resources().entrySet().stream()
        .filter(other -> !other.getKey().equals(resource) && eval.isThirdParty(other.getKey()))
        .anyMatch(other -> {
          AlertState state = other.getValue().registration();
          Counts its = eval.counts(other.getKey());
          return its.listed().orElse(1) == 0
              && its.expected().orElse(0) > 0
              && isCheckpointed(other.getKey())
              && (state.symptom() == Symptom.HEALTHY
                  || state.symptom() == Symptom.NODE_STALE
                  || (state.symptom() == Symptom.DISCONNECTED && !isConfirmedLoss(state)));
        });
  }

  private boolean isConfirmedLoss(AlertState state) {
    return state.symptom() == Symptom.DISCONNECTED && eval.hasLasted(state, Evaluation.SETTLE);
  }

  private boolean isCheckpointed(String name) {
    return eval.observed.kubelet().checkpointed().orElse(Map.of()).getOrDefault(name, 0) > 0;
  }

  private boolean hasDevicesOrNeedsNone() {
    return counts.listed().orElse(0) > 0 || counts.expected().orElse(0) == 0;
  }

  private String describeSockets() {
    return reconnect.sockets().orElseThrow().describe();
  }

  private boolean mayJustHaveRegistered() {
    Optional<Instant> until =
        liveSockets().values().stream()
            .max(Comparator.naturalOrder())
            .map(since -> since.plus(ReconnectRule.SELF_REGISTRATION));
    until.ifPresent(eval::requeueAt);
    return until.filter(time -> !eval.hasReached(time.plus(Evaluation.SETTLE))).isPresent();
  }

  /** A plugin that starts again makes a new socket, and gets a new grace period with it. */
  private AlertState.Occurrence sockets() {
    return new AlertState.Occurrence.OfSockets(List.copyOf(liveSockets().keySet()));
  }

  /** When each socket that may be this plugin's appeared, by its identity. */
  private Map<String, Instant> liveSockets() {
    Map<String, Instant> live = new TreeMap<>();
    if (reconnect.sockets().isPresent()) {
      reconnect.sockets().get().live().forEach(each -> live.put(each.identity(), each.since()));
    } else {
      eval.observed
          .kubelet()
          .otherSockets()
          .forEach(each -> live.put(each.identity(), each.appeared()));
    }
    return live;
  }
}
