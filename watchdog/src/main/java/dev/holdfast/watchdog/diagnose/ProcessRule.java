package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Checks the processes as a whole: a plugin that is absent or frozen, a socket that may not be
 * used, and a mounted directory that was deleted on the host.
 *
 * @param resources the resources that the plugin was last known to serve
 */
record ProcessRule(Evaluation eval, Set<String> resources) {
  /**
   * If the watchdog itself was stopped for a while, its one late probe must not kill the plugin.
   */
  private static final int MIN_MISSED_PROBES = 3;

  private static final Duration RETRY = Duration.ofMillis(500);
  private static final Duration KILL_AGAIN = Duration.ofSeconds(30);

  AlertState evaluate(AlertState before, int missedProbes) {
    // A frozen plugin blocks the whole node, so it is killed even during a pause.
    if (eval.isPaused() && !(eval.observed.plugin() instanceof PluginView.Unresponsive)) {
      return AlertState.INITIAL.withSymptom(Symptom.PAUSED, eval.now);
    }
    return switch (eval.observed.plugin()) {
      case PluginView.ThirdParty _ -> checkKubeletAccess(before);
      case PluginView.Absent _ -> onAbsent(before.withSymptom(Symptom.PLUGIN_DOWN, eval.now));
      case PluginView.Denied(String detail) ->
          onDenied(before, Reason.PLUGIN_DOWN, "The watchdog cannot reach the plugin: " + detail);
      case PluginView.Unresponsive(Instant since) -> onUnresponsive(before, since, missedProbes);
      case PluginView.Answering(PluginStatus status) -> onAnswer(before, status);
    };
  }

  /**
   * Restarts the watchdog if one of its own mounts was deleted. If the plugin needs a restart too,
   * that comes first, because the watchdog's next container may not reach that plugin.
   */
  void remountIfNeeded() {
    boolean pluginFirst =
        eval.observed.status().filter(PluginStatus::getFolderDeleted).isPresent()
            && !eval.isRestarting()
            && !eval.budgetSpentReported;
    if (eval.policy.repairs() && !eval.isPaused() && !pluginFirst) {
      eval.observed.kubelet().deletedMount().map(Action.Remount::new).ifPresent(eval.actions::add);
    }
  }

  private AlertState onAnswer(AlertState before, PluginStatus status) {
    // While a stream is open the plugin still serves, and a restart would find no kubelet.sock.
    if (!status.getFolderDeleted()
        || status.getResourcesList().stream().anyMatch(ResourceStatus::getStreaming)) {
      return checkKubeletAccess(before);
    }
    var process = new AlertState.Occurrence.OfProcess(status.getInstance());
    AlertState state = before.withSymptom(Symptom.FOLDER_DELETED, process, eval.now);
    String why =
        "The kubelet's device-plugin folder was deleted on the host, and the plugin still had the"
            + " old one mounted."
            + affected();
    Action exit = new Action.Exit(status.getInstance(), why);
    if (eval.policy.repairs()
        && !state.isFiringForThisOccurrence()
        && eval.tryRestart(exit, why, "the plugin keeps its dead mount")) {
      return state
          .fired(Symptom.FOLDER_DELETED, eval.now)
          .withAttempt(Repair.Kind.EXIT, 1, eval.now);
    }
    return state;
  }

  private AlertState checkKubeletAccess(AlertState before) {
    KubeletView kubelet = eval.observed.kubelet();
    if (kubelet.state() != SocketState.DENIED) {
      return AlertState.INITIAL;
    }
    String detail = SocketState.denial("connect to", kubelet.socket());
    return onDenied(
        before, Reason.RESOURCE_LOST, "The watchdog cannot reach the kubelet: " + detail);
  }

  private AlertState onDenied(AlertState before, Reason reason, String message) {
    AlertState state = before.withSymptom(Symptom.PERMISSION_DENIED, eval.now);
    return fireAfter(RETRY, state, reason, message + ".");
  }

  private AlertState onAbsent(AlertState state) {
    String message =
        "The plugin has not been running for "
            + Durations.format(eval.policy.nodeGrace())
            + "."
            + affected()
            + " Only the kubelet can start it; see kubectl logs --previous -c plugin.";
    return fireAfter(eval.policy.nodeGrace(), state, Reason.PLUGIN_DOWN, message);
  }

  private AlertState fireAfter(Duration grace, AlertState state, Reason reason, String message) {
    if (state.isFiring(state.symptom())) {
      return state;
    }
    if (!eval.hasLasted(state, grace)) {
      return eval.requeueWhenLasted(state, grace);
    }
    eval.emit(reason, message);
    return state.fired();
  }

  private AlertState onUnresponsive(AlertState before, Instant since, int missedProbes) {
    var freeze = new AlertState.Occurrence.OfFreeze(since);
    AlertState state = before.withSymptom(Symptom.PLUGIN_FROZEN, freeze, eval.now);
    Instant frozenAt = since.plus(eval.policy.frozenAfter());
    eval.requeueAt(eval.now.plus(RETRY));
    eval.requeueAt(frozenAt);
    if (!eval.hasReached(frozenAt) || missedProbes < MIN_MISSED_PROBES) {
      return state;
    }
    String why =
        "The plugin has not answered for "
            + Durations.format(eval.policy.frozenAfter())
            + ", and one Allocate call to it would stop every pod from starting on this node."
            + affected();
    boolean reported = state.isFiringForThisOccurrence();
    AlertState firing = state.fired(Symptom.PLUGIN_FROZEN, since);
    if (!eval.policy.repairs()) {
      if (!reported) {
        eval.emit(Reason.PLUGIN_DOWN, why + " " + eval.unlessObserving(""));
      }
      return firing;
    }
    if (reported && !eval.hasReached(firing.attempts().nextAt())) {
      eval.requeueAt(firing.attempts().nextAt());
      return firing;
    }
    eval.actions.add(new Action.Kill(why));
    return firing.withAttempt(Repair.Kind.KILL, 1, eval.now.plus(KILL_AGAIN));
  }

  /** Leaves out the count that was sent, since the plugin's process is at fault. */
  private String affected() {
    List<String> each = new ArrayList<>();
    for (String name : resources) {
      Counts all = eval.counts(name);
      Counts shown = new Counts(all.expected(), OptionalInt.empty(), all.kubelet(), all.node());
      each.add(name + " (" + shown + ")");
    }
    return each.isEmpty() ? "" : " Affected: " + Text.some(each, 4) + ".";
  }
}
