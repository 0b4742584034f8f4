package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Precaution;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/**
 * Checks the processes as a whole: a plugin that is absent, frozen, starved or in a crash loop, a
 * socket that may not be used, and a mounted directory that was deleted on the host.
 */
record ProcessRule(Evaluation eval) {
  private static final Duration NEXT_LOOK = Duration.ofMillis(500);

  /** Returns the verdict on the process that runs now. */
  Verdict evaluate() {
    Verdict verdict =
        switch (eval.observed.plugin()) {
          case PluginView.ThirdParty _ -> kubeletAccess();
          case PluginView.Absent _ -> onAbsent(eval.plugin.silence().orElseThrow());
          case PluginView.Denied(String detail) -> denied("the plugin", detail);
          case PluginView.Unresponsive(Instant since) ->
              onUnresponsive(since, eval.plugin.silence().orElseThrow());
          case PluginView.Answering(PluginStatus status) -> onAnswer(status);
        };
    eval.report(verdict);
    eval.report(crashes());
    // If the plugin needs a restart too, that comes first, because the watchdog's next container
    // may not reach that plugin.
    if (eval.observed.status().filter(PluginStatus::getDirectoryDeleted).isEmpty()
        || eval.alarms.isBudgetSpent()) {
      eval.observed
          .kubelet()
          .deletedMount()
          .ifPresent(directory -> eval.report(new Precaution(new Action.Remount(directory))));
    }
    return verdict;
  }

  private Verdict onAnswer(PluginStatus status) {
    // While a stream is open the plugin still serves, and a restart would find no kubelet.sock.
    if (!status.getDirectoryDeleted()
        || status.getResourcesList().stream().anyMatch(ResourceStatus::getStreaming)) {
      return kubeletAccess();
    }
    return fault(Symptom.FOLDER_DELETED, "")
        .offer(Repair.Kind.EXIT, why -> new Action.Exit(status.getInstance(), why));
  }

  private Verdict kubeletAccess() {
    KubeletView kubelet = eval.observed.kubelet();
    return kubelet.state() == SocketState.DENIED
        ? denied("the kubelet", SocketState.denial("connect to", kubelet.socket()))
        : new Clear(Subject.PROCESS);
  }

  private Fault denied(String whom, String detail) {
    return fault(Symptom.PERMISSION_DENIED, "the watchdog cannot reach " + whom + ": " + detail);
  }

  /** A process that is there may be starting, and gets a whole grace of its own for that. */
  private Fault onAbsent(PluginHistory.Silence silence) {
    Duration grace = eval.policy.nodeGrace();
    eval.next.requestAt(silence.since().plus(Engine.SETTLE));
    if (silence.first().isPresent()
        && eval.next.isDue(silence.since().plus(grace))
        && silence.hangs(grace)) {
      return fault(
              Symptom.PLUGIN_DOWN,
              "its process is there, but has hung for "
                  + Durations.format(grace)
                  + " without listening")
          .offer(Repair.Kind.KILL, Action.Kill::new);
    }
    Fault fault =
        fault(Symptom.PLUGIN_DOWN, "")
            .advice(
                silence.first().isPresent()
                    ? "Its process has started and does not listen yet; see kubectl logs -c plugin."
                        + " If the node's CPUs are busy, raise plugin.resources.requests.cpu."
                    : "Only the kubelet can start it; see kubectl logs --previous -c plugin. If its"
                        + " container is Running, delete this pod.");
    boolean handedOver =
        eval.plugin.lastAnswer().filter(last -> last.getRole() == Role.ROLE_YIELDING).isPresent();
    return handedOver ? fault.given(Circumstance.POD_MAY_STOP) : fault;
  }

  /**
   * A plugin that only waits for a CPU is not restarted, because a new process would wait just as
   * long, and would have to start first.
   */
  private Fault onUnresponsive(Instant since, PluginHistory.Silence silence) {
    eval.next.requestAt(eval.now.plus(NEXT_LOOK));
    boolean hangs = silence.hangs(eval.policy.frozenAfter());
    if (!hangs && silence.wasRunnable()) {
      return fault(Symptom.PLUGIN_STARVED, "")
          .since(since)
          .advice(
              "It is not restarted, since that would not help. Raise plugin.resources.requests.cpu,"
                  + " and set no CPU limit.");
    }
    return fault(
            Symptom.PLUGIN_FROZEN,
            "it has not answered for "
                + Durations.format(eval.policy.frozenAfter())
                + ", and one Allocate call to it would stop every pod from starting on this node")
        .since(since)
        .evidence(since)
        .awaitsEvidence(!hangs)
        .offer(Repair.Kind.KILL, Action.Kill::new);
  }

  /** Finds a crash loop in which the plugin is back each time within the grace. */
  private Verdict crashes() {
    List<Instant> exits = eval.plugin.exits();
    if (exits.size() > 1 && exits.getLast().equals(eval.now)) {
      eval.next.requestAt(eval.now.plus(NEXT_LOOK));
      String detail =
          "it has ended more than once in "
              + Durations.format(PluginHistory.CRASH_WINDOW)
              + ", and serves no device while the kubelet waits to restart it; see kubectl logs"
              + " --previous -c plugin";
      return new Fault(Subject.CRASHES, Symptom.PLUGIN_CRASHING, Detail.of(detail))
          .occurrence(eval.plugin.lastExited());
    }
    return eval.plugin.silence().isPresent()
        ? new Unknown(Subject.CRASHES, Symptom.PLUGIN_DOWN)
        : new Clear(Subject.CRASHES).given(Circumstance.MAY_SETTLE);
  }

  /**
   * A fault of the plugin's process. Its counts leave out what the plugin last sent, which may no
   * longer hold.
   */
  private Fault fault(Symptom symptom, String detail) {
    List<String> affected = new ArrayList<>();
    for (String name : eval.resources.keySet()) {
      Counts all = eval.counts(name);
      if (!eval.isThirdParty(name)) {
        affected.add(
            name
                + " ("
                + new Counts(all.expected(), OptionalInt.empty(), all.kubelet(), all.node())
                + ")");
      }
    }
    return new Fault(Subject.PROCESS, symptom, Detail.of(detail)).counts(Text.some(affected, 4));
  }
}
