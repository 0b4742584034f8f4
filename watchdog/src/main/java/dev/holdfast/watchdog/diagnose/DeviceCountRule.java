package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Finding.Blocked;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.PodSelector;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.DraView;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks that a resource has as many healthy devices and adapters as expected. */
record DeviceCountRule(Evaluation eval, String resource, Counts counts) {
  Verdict evaluate(Verdict registration) {
    Subject subject = Check.COUNT.of(resource);
    Expected expected = eval.expected.get(resource);
    if (!isRegistered(registration) || actual().isEmpty()) {
      return new Unknown(subject, Symptom.UNVERIFIED);
    }
    if (expected == null) {
      return eval.observed.labels().isPresent()
          ? new Clear(subject)
          : new Unknown(subject, Symptom.UNVERIFIED);
    }
    int actual = actual().getAsInt();
    ResourceStatus pool = sent().orElse(ResourceStatus.getDefaultInstance());
    CountDetail detail = new CountDetail(expected, actual, sent(), failed(expected, actual));
    String present = actual + " devices on " + pool.getAdapters() + " adapters,";
    if (actual == expected.count()
        && expected.lackingAdapters(pool) <= 0
        && !detail.hasExtraAdapters()) {
      boolean unchanged =
          eval.alarms
              .open(subject)
              .filter(alarm -> alarm.occurrence().startsWith(present))
              .isPresent();
      Clear clear =
          new Clear(
              subject,
              unchanged ? Finding.Ending.ACCEPTED : Finding.Ending.RECOVERED,
              "",
              Optional.empty());
      // A device that has just returned is pending, and so is neither listed nor expected yet.
      return unchanged && pool.getPending() > 0 ? clear.given(Circumstance.MAY_SETTLE) : clear;
    }
    if (eval.isStarting(resource)) {
      return new Unknown(subject, Symptom.STARTING);
    }
    List<FailedDevice> failed = detail.failed();
    // The end of an excess is no accepted loss.
    String occurrence =
        (detail.isExcess() ? "over " : "")
            + present
            + " expected "
            + expected.count()
            + (failed.isEmpty() ? "" : ", without " + FailedDevice.names(failed).hashCode());
    Fault fault =
        eval.fault(Check.COUNT, resource, Symptom.DEVICES_MISSING, detail.describe())
            .evidence(occurrence)
            .occurrence(occurrence)
            .devices(failed)
            .advice(detail.advice());
    if (needsPods(expected, failed)) {
      eval.findPodsOf(fault, FailedDevice.names(failed));
    }
    offerRestart(fault, occurrence, expected);
    if (maySettle(actual) || (actual == expected.count() && detail.hasExtraAdapters())) {
      return fault.given(Circumstance.MAY_SETTLE);
    }
    return mayBeRebinding(pool, failed) ? fault.given(Circumstance.VFS_MAY_RETURN) : fault;
  }

  /** While the registration is broken, the count means nothing. */
  private boolean isRegistered(Verdict registration) {
    return switch (registration) {
      case Clear _ -> true;
      case Unknown unknown ->
          unknown.symptom() == Symptom.HEALTHY || unknown.symptom() == Symptom.UNVERIFIED;
      case Fault fault ->
          fault.symptom() == Symptom.ALLOCATE_FAILING
              || (fault.mayBeLag() && !eval.alarms.isOpen(fault.subject(), fault.symptom()));
      case Blocked _ -> false;
    };
  }

  /** The devices of a plugin that was seen to be lost have not failed. */
  private List<FailedDevice> failed(Expected expected, int actual) {
    boolean lost =
        expected.thirdParty()
            && actual == 0
            && eval.alarms.open(Check.REGISTRATION.of(resource)).isPresent();
    return lost ? List.of() : expected.failures().uncounted();
  }

  /** For another vendor's resource, the list of pods also shows devices that were never healthy. */
  private boolean needsPods(Expected expected, List<FailedDevice> failed) {
    if (!expected.thirdParty() || DraView.isDriver(resource)) {
      return !failed.isEmpty();
    }
    // Each kubelet restart empties such a resource for a moment. A List call can do harm just then,
    // while the kubelet admits the pods that have waited.
    Subject subject = Check.COUNT.of(resource);
    Instant since =
        eval.alarms
            .verdict(subject)
            .filter(Fault.class::isInstance)
            .flatMap(_ -> eval.alarms.since(subject))
            .orElse(eval.now);
    return actual().orElseThrow() > 0
        || eval.alarms.open(subject).isPresent()
        || eval.next.isDue(since.plus(eval.policy.nodeGrace().dividedBy(2)));
  }

  /** Some plugins never call a device healthy again, so the operator may ask for one restart. */
  private void offerRestart(Fault fault, String evidence, Expected expected) {
    Duration after = eval.policy.thirdParty().deleteUnhealthyAfter().orElse(null);
    PodSelector pod = eval.policy.thirdParty().deletePod().get(resource);
    // The Node's capacity includes the Unhealthy devices.
    int capacity =
        eval.observed.readyNode().map(node -> node.capacity().getOrDefault(resource, 0)).orElse(0);
    if (after == null
        || pod == null
        || !expected.thirdParty()
        || expected.failures().hadRestart()
        || !eval.policy.repairs()
        || actual().orElseThrow() >= Math.min(capacity, expected.count())) {
      return;
    }
    fault.advice(
        "Its plugin's pod will be deleted if this lasts for "
            + Durations.format(after)
            + ", and the budget allows it.");
    Instant since = eval.alarms.since(fault.subject(), fault.symptom(), evidence).orElse(eval.now);
    if (eval.next.isDue(since.plus(after))) {
      fault.offer(Repair.Kind.DELETE_POD, why -> new Action.DeletePod(pod, why));
    }
  }

  /**
   * Whether the count may yet right itself: the kubelet has just started, a link is still coming
   * up, devices are on their way from another pool, or a DRA driver publishes one pool after
   * another.
   */
  private boolean maySettle(int actual) {
    return sent()
        .map(status ->
            status.getPending() > 0 || (actual == 0 && !eval.history(resource).hadDevices()))
        .orElse(actual == 0 || DraView.isDriver(resource));
  }

  /** Whether all that is missing are VFs of ports that still have others in the pool. */
  private static boolean mayBeRebinding(ResourceStatus pool, List<FailedDevice> failed) {
    Set<String> ports =
        pool.getPortsList().stream()
            .filter(port -> port.getIdsCount() > 0 && !port.getUnhealthy())
            .map(PortStatus::getInterface)
            .collect(Collectors.toSet());
    return !failed.isEmpty() && failed.stream().allMatch(vf -> ports.contains(vf.interfaceName()));
  }

  private OptionalInt actual() {
    return counts.sent().isPresent() ? counts.sent() : counts.listed();
  }

  private Optional<ResourceStatus> sent() {
    return eval.observed.sent(resource);
  }
}
