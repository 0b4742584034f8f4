package dev.holdfast.watchdog.diagnose;

import static java.util.Objects.requireNonNull;

import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.NextPass;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The inputs of one diagnosis, and the findings and memories that its rules add. */
final class Evaluation {
  final Observation observed;
  final Map<String, Expected> expected;
  final Policy policy;
  final Instant now;

  /** As the last pass left them. */
  final Alarms alarms;

  /** These two include this observation. */
  final PluginHistory plugin;

  final NodeStart nodeStart;

  final List<Finding> findings = new ArrayList<>();
  final List<Repair> selfRepairs = new ArrayList<>();
  final Map<String, ResourceHistory> resources = new TreeMap<>();
  final Set<String> needsPodsOf = new HashSet<>();
  final NextPass next;

  Evaluation(Observation observed, Map<String, Expected> expected, Policy policy, History history) {
    this.observed = observed;
    this.expected = expected;
    this.policy = policy;
    now = observed.now();
    next = new NextPass(now);
    alarms = history.alarms();
    plugin = history.plugin().next(observed);
    nodeStart = history.nodeStart().next(observed);
    Set<String> names = new TreeSet<>(expected.keySet());
    observed.sent().forEach(resource -> names.add(resource.getName()));
    if (plugin.silence().isPresent()) {
      names.addAll(history.resources().keySet());
    }
    for (String name : names) {
      int devices = (isThirdParty(name) ? counts(name).listed() : counts(name).sent()).orElse(0);
      resources.put(
          name, devices > 0 ? history.resource(name).withDevices() : history.resource(name));
    }
  }

  ResourceHistory history(String resource) {
    return requireNonNull(resources.get(resource));
  }

  Counts counts(String resource) {
    return new Counts(
        Stream.ofNullable(expected.get(resource)).mapToInt(Expected::count).findFirst(),
        observed.sent(resource).stream().mapToInt(ResourceStatus::getHealthy).findFirst(),
        observed.kubeletCount(resource),
        observed.nodeCount(resource));
  }

  boolean isThirdParty(String resource) {
    return Optional.ofNullable(expected.get(resource)).filter(Expected::thirdParty).isPresent();
  }

  /** Whether the node has only just started, and the resource's first devices are still to come. */
  boolean isStarting(String resource) {
    Duration grace =
        isThirdParty(resource) ? policy.thirdParty().startupGrace() : policy.startupGrace();
    Instant ends = (observed.awaitsNode() ? now : nodeStart.at()).plus(grace);
    return !history(resource).hadDevices() && !alarms.hasDowntime(resource) && !next.isDue(ends);
  }

  /** A fault of one resource, with its counts. */
  Fault fault(Check check, String resource, Symptom symptom, Detail detail) {
    return new Fault(check.of(resource), symptom, detail).counts(counts(resource));
  }

  /** Asks for a list of pods that is newer than this fault, and makes the fault wait for it. */
  void findPodsOf(Fault fault, Object which) {
    needsPodsOf.add(fault.subject() + " " + which);
    fault.awaitsEvidence(observed.kubelet().holders().awaitsList());
  }

  void report(Finding finding) {
    findings.add(finding);
  }

  boolean hasReached(Instant time) {
    return !now.isBefore(time);
  }
}
