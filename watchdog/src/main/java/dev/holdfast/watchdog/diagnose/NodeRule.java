package dev.holdfast.watchdog.diagnose;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the faults that the device counts do not show, such as a stalled scan or a rollout that
 * does not finish. It offers no repair.
 */
record NodeRule(Evaluation eval) {

  void evaluate() {
    // The plugin's words are confidential wherever they can name a pod or a path from a config.
    report(
        Symptom.HOST_MOUNT_MISSING,
        reported(eval, NodeFault.Kind.HOST_MOUNT_MISSING).map(Detail::of));
    report(Symptom.LABELS_UNKNOWN, reported(eval, NodeFault.Kind.LABELS_UNKNOWN).map(Detail::of));
    report(Symptom.SLOW_KUBELET, reported(eval, NodeFault.Kind.SLOW_KUBELET).map(Detail::of));
    report(Symptom.SCAN_STALLED, confidential(NodeFault.Kind.SCAN_STALLED));
    report(Symptom.CHECKPOINT_UNREADABLE, confidential(NodeFault.Kind.CHECKPOINT_UNREADABLE));
    report(Symptom.PINNING_FAILED, confidential(NodeFault.Kind.PINNING_FAILED));
    report(
        Symptom.HANDOVER_STALLED,
        Optional.of(
                Detail.of(
                    "this node has run two Holdfast pods for minutes; see kubectl rollout status,"
                        + " and if they belong to two installations, set HOLDFAST_RELEASE in each"))
            .filter(_ ->
                eval.observed.status().isPresent() && !eval.observed.hasRole(Role.ROLE_OWNER)));
    withdrawn();
    staleAllocations();
    // The kubelet's next list of pods gives the holders' names, and may show that one of them has
    // ended.
    report(Symptom.HELD_TWICE, heldTwice())
        .ifPresent(fault -> eachOccurrence(fault.awaitsEvidence(awaitsList())));
    pinnedLate();
  }

  static Optional<String> reported(Evaluation eval, NodeFault.Kind kind) {
    return eval.observed.status().stream()
        .flatMap(plugin -> plugin.getFaultsList().stream())
        .filter(fault -> fault.getKind() == kind)
        .map(NodeFault::getDetail)
        .findFirst();
  }

  private Optional<Detail> confidential(NodeFault.Kind kind) {
    return reported(eval, kind).map(Detail::confidential);
  }

  private void staleAllocations() {
    BlockedPods blocked = new BlockedPods(eval);
    Optional<String> words = blocked.describe();
    if (!blocked.uids().isEmpty()) {
      eval.needsPodsOf.add(blocked.uids().toString());
    }
    if (words.isEmpty() && blocked.awaitsNames()) {
      eval.report(new Unknown(Check.NODE.of(Symptom.STALE_ALLOCATION.label()), Symptom.UNVERIFIED));
    } else {
      // Pods that are affected later need an event that names them too.
      report(Symptom.STALE_ALLOCATION, words.map(Detail::confidential))
          .ifPresent(fault -> eachOccurrence(fault.tell(blocked.sentences())));
    }
  }

  private static void eachOccurrence(Fault fault) {
    fault.evidence(fault.detail().full()).occurrence(fault.detail().full());
  }

  /** Returns the fault, if there is one. */
  @CanIgnoreReturnValue
  private Optional<Fault> report(Symptom symptom, Optional<Detail> found) {
    Subject subject = Check.NODE.of(symptom.label());
    Optional<Fault> fault = found.map(detail -> new Fault(subject, symptom, detail));
    eval.report(
        fault.isPresent()
            ? fault.get()
            : wouldBeSeen(subject, symptom)
                ? new Clear(subject)
                : new Unknown(subject, Symptom.UNVERIFIED));
    return fault;
  }

  /**
   * A plugin that does not answer reports no faults, which does not mean that they are gone. One
   * that has just started or taken over needs time to find some of them again.
   */
  private boolean wouldBeSeen(Subject subject, Symptom symptom) {
    if (eval.observed.isWatchdogOnly()) {
      return true;
    }
    if (eval.observed.status().isEmpty() || !eval.observed.actsForNode()) {
      return false;
    }
    boolean foundAtOnce =
        symptom == Symptom.HOST_MOUNT_MISSING
            || symptom == Symptom.LABELS_UNKNOWN
            || symptom == Symptom.HANDOVER_STALLED;
    Instant since = eval.plugin.roleSince();
    return foundAtOnce
        || eval.alarms.open(subject).filter(alarm -> alarm.seenAt().isBefore(since)).isEmpty()
        || eval.next.isDue(since.plus(eval.policy.nodeGrace()));
  }

  /** The resources that pods hold and the plugin no longer serves. */
  private void withdrawn() {
    List<String> names =
        eval.expected.entrySet().stream()
            .filter(entry -> entry.getValue().withdrawn())
            .map(Map.Entry::getKey)
            .toList();
    String advice =
        ". Those pods can fail when the kubelet next restarts. Restore the pool or the Node's"
            + " label, or move the pods";
    Detail detail =
        new Detail(
            Text.some(names.stream().map(this::withHolders).toList(), 8) + advice,
            Text.some(names, 8) + advice);
    report(Symptom.WITHDRAWN_IN_USE, Optional.of(detail).filter(_ -> !names.isEmpty()))
        .ifPresent(fault ->
            fault.evidence(names).occurrence(names.toString()).awaitsEvidence(awaitsList()));
  }

  private String withHolders(String resource) {
    List<String> pods =
        eval.observed.kubelet().podsUsing(resource).stream().map(pod -> "the pod " + pod).toList();
    return resource + " (" + Text.some(pods, 2) + ")";
  }

  /** The checkpoint shows one ID in two pods, and the plugin one device under two IDs. */
  private Optional<Detail> heldTwice() {
    List<String> pairs =
        eval.observed.kubelet().holders().twice().stream()
            // Only the plugin can tell whether one of its own resources is shared.
            .filter(held ->
                eval.isThirdParty(held.resource())
                    || (eval.observed.status().isPresent()
                        && eval.expected.containsKey(held.resource())))
            .map(held ->
                "the ID %s of %s to the pod %s"
                    .formatted(
                        Text.quote(held.id()),
                        held.resource(),
                        String.join(" and the pod ", held.pods())))
            .toList();
    Optional<String> byPlugin = reported(eval, NodeFault.Kind.HELD_TWICE);
    if (pairs.isEmpty()) {
      return byPlugin.map(Detail::confidential);
    }
    return Optional.of(
        Detail.confidential(
            "the kubelet gave "
                + Text.some(pairs, 3)
                + ". Delete one pod of each pair, and check the work of the other"
                + byPlugin.map(more -> ". Also, " + more).orElse("")));
  }

  private boolean awaitsList() {
    return eval.observed.kubelet().holders().awaitsList();
  }

  private void pinnedLate() {
    eval.plugin
        .lastAnswer()
        .filter(plugin -> !plugin.getPinning().getPinnedLate().isEmpty())
        .ifPresent(plugin ->
            eval.report(
                new Notice(
                    Symptom.PINNED_LATE,
                    plugin.getInstance(),
                    "These containers started while the plugin was not connected to the runtime,"
                        + " and have their CPUs only now: "
                        + plugin.getPinning().getPinnedLate()
                        + ". Restart any that pins its own threads, because their affinity has"
                        + " been reset.")));
  }
}
