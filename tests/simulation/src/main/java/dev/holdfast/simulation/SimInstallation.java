package dev.holdfast.simulation;

import dev.holdfast.common.node.Installation;
import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One installation: its ConfigMap, its state directory, and its pods under the DaemonSet
 * controller.
 */
final class SimInstallation {
  static final int BUDGET = 3;
  static final Duration USUAL_START = Duration.ofSeconds(1);
  private static final int MIN_READY_SECONDS = 15;

  final SimNode node;
  final Installation id;
  final List<SimPod> pods = new ArrayList<>();
  final List<Instant> exits = new ArrayList<>();
  final Map<String, String> disk = new HashMap<>();

  SimConfig config;

  /** The resources that an edit has added, and that no plugin has read yet. */
  final Set<String> unread = new HashSet<>();

  @Nullable SimPlugin owner;
  @Nullable SimPlugin successor;
  int successions;
  boolean hasLockRecord;
  private int secondsReady;

  SimInstallation(SimNode node, String name, SimConfig config) {
    this.node = node;
    this.id = new Installation("ns", name);
    this.config = config;
    pods.add(new SimPod(this, SimPod.Defect.NONE, USUAL_START));
  }

  int budgetLeft() {
    return BUDGET
        - (int)
            exits.stream()
                .filter(at -> !Durations.elapsed(at, Duration.ofHours(1), node.time.instant()))
                .count();
  }

  /** The kubelet brings it to each running pod in its own time. */
  void edit(SimConfig next) {
    node.trace(id + " gets " + next);
    next.resources().stream().filter(name -> !config.has(name)).forEach(unread::add);
    config = next;
    pods.forEach(pod -> node.inFault(node.span(), () -> pod.config = config));
  }

  /** A new revision. The controller drops a pod of an unfinished rollout. */
  void roll(SimPod.Defect defect, Duration startUp) {
    if (pods.size() > 1) {
      pods.removeLast().delete();
    }
    SimPod old = pods.getFirst();
    // Without the kubelet's list of pods, only the old plugin's lock shows that there is an old
    // pod.
    old.disturbed = !old.isReady() || (!node.podResourcesMounted && old.plugin().isEmpty());
    pods.add(new SimPod(this, defect, startUp));
    node.trace(
        pods.getLast()
            + " is rolled out, with the defect "
            + defect
            + " and a start of "
            + startUp);
    secondsReady = 0;
  }

  void rollBack() {
    if (pods.getFirst().defect != SimPod.Defect.NONE) {
      roll(SimPod.Defect.NONE, USUAL_START);
    } else if (pods.size() > 1) {
      pods.removeLast().delete();
    }
  }

  /**
   * Each second. The controller deletes the old pod once it is not Ready, or the new one has been.
   */
  void control() {
    SimPod old = pods.getFirst();
    SimPod next = pods.getLast();
    secondsReady = pods.size() == 2 && next.isReady() ? secondsReady + 1 : 0;
    if (pods.size() == 2
        && node.apiOutages == 0
        && node.kubelet.answers()
        && (secondsReady > MIN_READY_SECONDS || !old.isReady())) {
      node.require(
          next.defect == SimPod.Defect.NONE
              || old.defect != SimPod.Defect.NONE
              || old.disturbed
              || next.hasLostItsHook(),
          "a pod that served was replaced with one that cannot");
      pods.removeFirst().delete();
    }
  }
}
