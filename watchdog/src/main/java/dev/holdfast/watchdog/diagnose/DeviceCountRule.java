package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Finding.Blocked;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.DraView;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Checks that a resource has as many healthy devices as expected. It offers no repair, because a
 * restart would hide a hardware fault.
 */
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
    String present =
        actual + " devices on " + sent().map(ResourceStatus::getAdapters).orElse(0) + " adapters,";
    if (actual == expected.count() && adapters(expected) >= expected.adapters()) {
      boolean unchanged =
          eval.alarms
              .open(subject)
              .filter(alarm -> alarm.occurrence().startsWith(present))
              .isPresent();
      return new Clear(
          subject,
          unchanged ? Finding.Ending.ACCEPTED : Finding.Ending.RECOVERED,
          "",
          Optional.empty());
    }
    if (eval.isStarting(resource)) {
      return new Unknown(subject, Symptom.STARTING);
    }
    String occurrence = present + " expected " + expected.count();
    Fault fault =
        eval.fault(Check.COUNT, resource, Symptom.DEVICES_MISSING, describe(expected, actual))
            .evidence(occurrence)
            .occurrence(occurrence)
            .advice("Nothing is restarted, since that would only hide it.");
    return maySettle(actual) ? fault.given(Circumstance.MAY_SETTLE) : fault;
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

  private Detail describe(Expected expected, int actual) {
    String what =
        actual == expected.count()
            ? "has only %s of the %s adapters that it has had"
                .formatted(adapters(expected), expected.adapters())
            : "has %s, %s than the %s expected from %s"
                .formatted(
                    Text.count(actual, "healthy device"),
                    actual < expected.count() ? "fewer" : "more",
                    expected.count(),
                    expected.source());
    // The plugin's shortfall explains only a count that is too low.
    if (actual > expected.count() || eval.isThirdParty(resource)) {
      return Detail.of(what);
    }
    ResourceStatus sent = sent().orElse(null);
    if (sent == null) {
      return Detail.of(what + ": no config file defines it on this node");
    }
    // The plugin's own words can name pods and quote selectors, so the port gets its numbers.
    List<String> numbers = new ArrayList<>();
    if (sent.getTotal() > actual) {
      numbers.add((sent.getTotal() - actual) + " unhealthy");
    }
    if (sent.getPending() > 0) {
      numbers.add(sent.getPending() + " waiting for a pod, another pool or a driver");
    }
    numbers.add("the Node's event has the details");
    return sent.getShortfall().isEmpty()
        ? Detail.of(what)
        : new Detail(what + ": " + sent.getShortfall(), what + ": " + String.join("; ", numbers));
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

  private OptionalInt actual() {
    return counts.sent().isPresent() ? counts.sent() : counts.listed();
  }

  private int adapters(Expected expected) {
    return sent()
        .filter(ResourceStatus::hasAdapters)
        .map(ResourceStatus::getAdapters)
        .orElse(expected.adapters());
  }

  private Optional<ResourceStatus> sent() {
    return eval.observed.sent(resource);
  }
}
