package dev.holdfast.watchdog.diagnose;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.DraView;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Checks that a resource has as many healthy devices as expected. It only alerts, because a restart
 * would hide a hardware fault.
 */
record DeviceCountRule(Evaluation eval, String resource, Counts counts) {
  private static final Duration GRACE = Duration.ofSeconds(1);

  /**
   * {@code registered} is false while the registration is broken. The count then means nothing, so
   * an alert neither fires nor resolves.
   */
  AlertState evaluate(AlertState before, boolean registered, ResourceHistory history) {
    Expected expected = eval.expected.get(resource);
    if (!registered || expected == null || actual().isEmpty()) {
      return before.withSymptom(Symptom.UNVERIFIED, eval.now).notClear();
    }
    int actual = actual().getAsInt();
    int adapters = adapters(expected);
    if (actual == expected.count() && adapters >= expected.adapters()) {
      return eval.resolveAfter(
          Evaluation.SETTLE, resource, before.withSymptom(Symptom.HEALTHY, eval.now));
    }
    if (!history.hadDevices() && eval.isStartingUp(resource)) {
      return before.withSymptom(Symptom.STARTING, eval.now);
    }
    var occurrence = new AlertState.Occurrence.OfCount(actual, expected.count(), adapters);
    AlertState state = before.withSymptom(Symptom.DEVICES_MISSING, occurrence, eval.now).notClear();
    if (state.isFiringForThisOccurrence()) {
      return state;
    }
    Duration grace = mayBeTransient(actual, history.hadDevices()) ? eval.policy.nodeGrace() : GRACE;
    if (!eval.hasLasted(state, grace)) {
      return eval.requeueWhenLasted(state, grace);
    }
    // ServingRule may have reported the same a moment earlier.
    if (!history.serving().state().isFiring(Symptom.DEVICES_MISSING)) {
      String problem = resource + " " + describe() + " (" + counts + ").";
      eval.emit(
          Reason.DEVICES_MISSING,
          problem + " Nothing is restarted, since that would only hide it.");
    }
    return state.fired();
  }

  /** Says how the count is wrong. Only for a resource whose symptom is DEVICES_MISSING. */
  String describe() {
    Expected expected = requireNonNull(eval.expected.get(resource));
    int actual = actual().orElseThrow();
    String what =
        "has only %s of the %s adapters that it has had"
            .formatted(adapters(expected), expected.adapters());
    if (actual != expected.count()) {
      String devices = Text.count(actual, "healthy device");
      String comparison = actual < expected.count() ? "fewer" : "more";
      what =
          "has %s, %s than the %s expected from %s"
              .formatted(devices, comparison, expected.count(), expected.source());
    }
    String unsent = eval.isThirdParty(resource) ? "" : "no config file defines it on this node";
    String why = sent().map(ResourceStatus::getShortfall).orElse(unsent);
    return why.isEmpty() ? what : what + ": " + why;
  }

  /**
   * Whether the count may yet right itself: the kubelet has just started, a link is still coming
   * up, devices are on their way from another pool, or a DRA driver publishes one pool after
   * another.
   */
  private boolean mayBeTransient(int actual, boolean hadDevices) {
    return sent()
        .map(status -> status.getPending() > 0 || (actual == 0 && !hadDevices))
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
