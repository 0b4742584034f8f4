package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.watchdog.alarm.Alarm;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.hardware.Failures;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Finds the links of a pool that flap, or are down although its devices stay in scheduling. With
 * linkHealth, a link that is down lowers a count, and {@link DeviceCountRule} reports it.
 */
record LinkRule(Evaluation eval, String resource) {
  /** After a boot, an InfiniBand port waits for its subnet manager. */
  private static final Duration TRAINING = Duration.ofMinutes(2);

  Verdict evaluate() {
    Subject subject = Check.LINK.of(resource);
    Expected expected = eval.expected.get(resource);
    if (!eval.isThirdParty(resource)
        && (eval.observed.status().isEmpty()
            || (expected == null && eval.observed.labels().isEmpty()))) {
      return new Unknown(subject, Symptom.UNVERIFIED);
    }
    Failures failures = expected == null ? Failures.NONE : expected.failures();
    List<FailedDevice> links = failures.links();
    if (links.isEmpty()) {
      return clear(subject);
    }
    if (failures.linksMayBeStarting() && !eval.next.isDue(eval.nodeStart.at().plus(training()))) {
      return new Unknown(subject, Symptom.STARTING, Detail.of(FailedDevice.describe(links)));
    }
    boolean flaps =
        links.stream().anyMatch(link -> link.state() == FailedDevice.State.LINK_FLAPPING);
    String occurrence = (flaps ? "" : linksUp()) + FailedDevice.names(links);
    Fault fault =
        eval.fault(
                Check.LINK,
                resource,
                flaps ? Symptom.LINK_FLAPPING : Symptom.LINK_DOWN,
                Detail.of(FailedDevice.describe(links)))
            .evidence(FailedDevice.names(links))
            .occurrence(occurrence)
            .devices(links)
            .advice("Check the cable and the switch's port. New pods can still be given it.");
    eval.findPodsOf(fault, FailedDevice.names(links));
    return fault;
  }

  private Verdict clear(Subject subject) {
    Optional<Alarm> open = eval.alarms.open(subject);
    boolean accepted = open.filter(alarm -> alarm.occurrence().startsWith(linksUp())).isPresent();
    Clear clear =
        new Clear(
            subject,
            accepted ? Finding.Ending.ACCEPTED : Finding.Ending.RECOVERED,
            "",
            Optional.empty());
    // The losses are not stored, so a new watchdog must watch the link for a while.
    boolean inherited =
        open.filter(alarm ->
                alarm.symptom() == Symptom.LINK_FLAPPING && alarm.seenAt().equals(Instant.MIN))
            .isPresent();
    return inherited ? clear.given(Circumstance.MAY_SETTLE) : clear;
  }

  /** If this is the same when the alarm ends, no link has come back. */
  private String linksUp() {
    return eval.observed.sent(resource).stream()
            .flatMap(pool -> pool.getPortsList().stream())
            .mapToInt(PortStatus::getLinksUp)
            .sum()
        + " links up, without ";
  }

  /** WATCHDOG_STARTUP_GRACE sets both of the policy's graces, and then replaces the default. */
  private Duration training() {
    return Durations.max(
        eval.policy.startupGrace(),
        Durations.min(TRAINING, eval.policy.thirdParty().startupGrace()));
  }
}
