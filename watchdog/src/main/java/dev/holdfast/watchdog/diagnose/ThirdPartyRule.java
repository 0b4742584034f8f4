package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Precaution;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.PodSelector;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Checks that the kubelet has not lost a third-party plugin, and that the plugin is not frozen.
 * Such a plugin reports no status, so the rule goes by the kubelet and the Node.
 */
final class ThirdPartyRule {
  private final Evaluation eval;
  private final String resource;
  private final Subject subject;
  private final Counts counts;
  private final ReconnectRule reconnect;

  ThirdPartyRule(Evaluation eval, String resource) {
    this.eval = eval;
    this.resource = resource;
    subject = Check.REGISTRATION.of(resource);
    counts = eval.counts(resource);
    reconnect = new ReconnectRule(eval, resource, counts);
  }

  /** The state of waiting, if any, in which nothing can be said about a third party. */
  static Optional<Symptom> waiting(Evaluation eval) {
    if (!eval.observed.actsForNode()) {
      return Optional.of(Symptom.HANDOVER);
    }
    return Optional.of(Symptom.KUBELET_DOWN).filter(_ -> eval.observed.kubelet().isDown());
  }

  /** Offers the deletion of the plugin's or driver's pod, if that is set up. */
  static Fault fault(Evaluation eval, String resource, Symptom symptom, String detail) {
    Fault fault =
        eval.fault(Check.REGISTRATION, resource, symptom, Detail.of(detail))
            .advice("Nothing is done, because no pod deletion is set up. Restart its plugin.");
    PodSelector pod = eval.policy.thirdParty().deletePod().get(resource);
    return pod == null
        ? fault
        : fault.offer(Repair.Kind.DELETE_POD, why -> new Action.DeletePod(pod, why));
  }

  Verdict evaluate() {
    reconnect.update(eval.alarms.open(subject).isEmpty());
    Optional<Symptom> waiting = waiting(eval);
    if (waiting.isPresent()) {
      return new Unknown(subject, waiting.get());
    }
    Optional<Fault> frozen =
        reconnect.sockets().flatMap(sockets -> frozen(sockets).or(() -> frozenUnnamed(sockets)));
    if (counts.expected().orElse(0) > 0 && frozen.isPresent()) {
      return frozen.get();
    }
    if (counts.listed().isEmpty()) {
      return new Unknown(subject, Symptom.UNVERIFIED);
    }
    return counts.listed().getAsInt() > 0 || counts.expected().orElse(0) == 0
        ? whileListed()
        : whileEmpty();
  }

  private Optional<Fault> frozen(SocketMatches sockets) {
    String risk = ", and one Allocate call to it would stop every pod from starting on this node";
    return sockets
        .unresponsiveSince()
        .filter(this::isAFreeze)
        .map(since ->
            fault(eval, resource, Symptom.PLUGIN_FROZEN, sockets.describe() + risk).since(since));
  }

  private Optional<Fault> frozenUnnamed(SocketMatches sockets) {
    Optional<PluginSocket> socket = sockets.likelyFrozen(counts.listed().orElse(0));
    if (socket.isPresent()
        && socket.get().state() instanceof PluginSocket.Unresponsive(Instant since)
        && isAFreeze(since)) {
      String detail =
          socket.get().name() + " in the registry does not answer, and is most likely its socket";
      return Optional.of(
          eval.fault(Check.REGISTRATION, resource, Symptom.PLUGIN_FROZEN, Detail.of(detail))
              .since(since)
              .advice("No pod is deleted, since it may be another plugin's. Restart its plugin."));
    }
    return Optional.empty();
  }

  /**
   * A new watchdog has only just called the socket. If the previous one had found it frozen, it
   * stays frozen until it answers.
   */
  private boolean isAFreeze(Instant unansweredSince) {
    return eval.next.isDue(unansweredSince.plus(eval.policy.frozenAfter()))
        || eval.alarms.isOpen(subject, Symptom.PLUGIN_FROZEN);
  }

  private Verdict whileListed() {
    boolean mayMissALoss = counts.listed().orElse(0) > 0 && reconnect.mayMissALoss();
    if (mayMissALoss
        && reconnect.sockets().filter(sockets -> sockets.live().isEmpty()).isPresent()) {
      return fault(
          eval,
          resource,
          Symptom.PLUGIN_DOWN,
          describeSockets() + ", though the kubelet lists its devices");
    }
    if (reconnect.isDisplaced()) {
      return loss(Symptom.DISPLACED, List.of());
    }
    // After a failed Register the kubelet may not notice the end of the plugin's stream. A Register
    // that succeeds mends that.
    String why =
        resource + ": after a failed reconnect, the kubelet might not have noticed a later loss.";
    reconnect
        .socket()
        .filter(socket -> mayMissALoss && eval.hasReached(reconnect.dueAt(socket, Instant.EPOCH)))
        .ifPresent(
            socket -> eval.report(new Precaution(new Action.Reconnect(resource, socket, why))));
    return new Clear(subject);
  }

  private Verdict whileEmpty() {
    if (eval.isStarting(resource) && !canReconnectAtStart()) {
      return new Unknown(subject, Symptom.STARTING);
    }
    // If the checkpoint has healthy devices and the kubelet lists none, the stream was lost and the
    // hardware did not fail. The next list or Allocate of any plugin rewrites the checkpoint, so a
    // loss that was confirmed stays confirmed. It does not if this plugin may just have sent a list
    // itself: after a reconnect, a restart or a freeze.
    List<String> sockets = List.copyOf(liveSockets().keySet());
    boolean confirmed =
        isConfirmedLoss(subject)
            && eval.alarms.since(subject, Symptom.DISCONNECTED, sockets).isPresent()
            && !reconnect.hasJustSucceeded()
            && !mayJustHaveRegistered()
            && !eval.alarms.isOpen(subject, Symptom.PLUGIN_FROZEN);
    if (confirmed || isCheckpointed(resource)) {
      return loss(Symptom.DISCONNECTED, sockets);
    }
    // If the Node still has capacity, the plugin has called every device unhealthy, and
    // DeviceCountRule reports that.
    return eval.observed
            .readyNode()
            .filter(node -> node.capacity().getOrDefault(resource, 0) == 0)
            .isPresent()
        ? loss(Symptom.UNREGISTERED, List.of())
        : new Unknown(subject, Symptom.HEALTHY);
  }

  private Fault loss(Symptom symptom, List<String> evidence) {
    Instant since = eval.alarms.since(subject, symptom, evidence).orElse(eval.now);
    // Confirms the checkpoint's evidence before the kubelet overwrites it.
    eval.next.requestAt(since.plus(Engine.SETTLE));
    Optional<String> obstacle = reconnect.obstacle(symptom);
    Optional<PluginSocket> socket = reconnect.socket().filter(_ -> obstacle.isEmpty());
    Optional<PluginSocket> due =
        socket.filter(
            each -> eval.next.isDue(reconnect.dueAt(each, since)) && !isAnotherLossUnconfirmed());
    boolean reconnecting = due.isPresent() || reconnect.isPending(socket);
    String detail =
        obstacle
            .map(why -> "no reconnect is possible, because " + why)
            .orElse(reconnect.wasTried() ? "a reconnect did not help" : "");
    Fault fault =
        fault(eval, resource, symptom, reconnecting ? "" : detail)
            .evidence(evidence)
            .given(Circumstance.MAY_SETTLE)
            .awaitsEvidence(reconnecting)
            .occurrence(reconnecting ? "reconnecting" : "");
    due.ifPresent(each ->
        fault.offer(Repair.Kind.RECONNECT, why -> new Action.Reconnect(resource, each, why)));
    return fault;
  }

  /** A plugin that was lost before the watchdog started need not wait for the start-up grace. */
  private boolean canReconnectAtStart() {
    return (isCheckpointed(resource) || isConfirmedLoss(subject))
        && reconnect.socket().filter(reconnect::hasHadTimeToRegister).isPresent();
  }

  /**
   * Whether another resource looks lost, and that is not confirmed yet. A reconnect makes the
   * kubelet rewrite its checkpoint, which is the only evidence of that other loss.
   */
  private boolean isAnotherLossUnconfirmed() {
    return eval.resources.keySet().stream()
        .filter(
            other -> !other.equals(resource) && eval.isThirdParty(other) && isCheckpointed(other))
        .filter(other ->
            eval.counts(other).listed().orElse(1) == 0
                && eval.counts(other).expected().orElse(0) > 0)
        .flatMap(other -> eval.alarms.verdict(Check.REGISTRATION.of(other)).stream())
        .anyMatch(last ->
            last.symptom() == Symptom.HEALTHY
                || (last.symptom() == Symptom.DISCONNECTED && !isConfirmedLoss(last.subject())));
  }

  private boolean isConfirmedLoss(Subject which) {
    return eval.alarms
        .verdict(which)
        .filter(last -> last.symptom() == Symptom.DISCONNECTED)
        .flatMap(_ -> eval.alarms.since(which))
        .filter(since -> eval.hasReached(since.plus(Engine.SETTLE)))
        .isPresent();
  }

  private boolean isCheckpointed(String name) {
    return eval.observed.kubelet().checkpointed().orElse(Map.of()).getOrDefault(name, 0) > 0;
  }

  private String describeSockets() {
    return reconnect.sockets().orElseThrow().describe();
  }

  private boolean mayJustHaveRegistered() {
    Optional<Instant> until =
        liveSockets().values().stream()
            .max(Comparator.naturalOrder())
            .map(since -> since.plus(ReconnectRule.SELF_REGISTRATION));
    until.ifPresent(eval.next::requestAt);
    return until.filter(time -> !eval.hasReached(time.plus(Engine.SETTLE))).isPresent();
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
