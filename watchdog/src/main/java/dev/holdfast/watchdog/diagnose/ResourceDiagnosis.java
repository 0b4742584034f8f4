package dev.holdfast.watchdog.diagnose;

import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One resource's row in {@code status}.
 *
 * @param symptom what the latest observation suggests
 */
public record ResourceDiagnosis(
    String name, boolean thirdParty, Counts counts, Symptom symptom, Detail detail) {

  /** Shows the backstop's alarm if there is one, and else the first verdict that is not clear. */
  static ResourceDiagnosis of(String name, boolean thirdParty, Counts counts, Alarms alarms) {
    Optional<Verdict> shown =
        Stream.of(
                alarms
                    .verdict(Check.SERVING.of(name))
                    .filter(verdict ->
                        verdict instanceof Fault && alarms.open(verdict.subject()).isPresent()),
                alarms
                    .verdict(Check.COUNT.of(name))
                    .filter(verdict ->
                        verdict instanceof Fault || verdict.symptom() == Symptom.STARTING),
                alarms
                    .verdict(Check.REGISTRATION.of(name))
                    .filter(verdict -> !(verdict instanceof Clear)),
                alarms
                    .verdict(Check.NODE_STATUS.of(name))
                    .filter(verdict -> verdict instanceof Fault),
                alarms
                    .verdict(Check.LINK.of(name))
                    .filter(verdict ->
                        verdict instanceof Fault || verdict.symptom() == Symptom.STARTING))
            .flatMap(Optional::stream)
            .findFirst();
    if (shown.orElse(null) instanceof Fault fault
        && fault.mayBeLag()
        && !alarms.isOpen(fault.subject(), fault.symptom())) {
      return new ResourceDiagnosis(name, thirdParty, counts, Symptom.CATCHING_UP, Detail.NONE);
    }
    return new ResourceDiagnosis(
        name,
        thirdParty,
        counts,
        shown.map(Verdict::symptom).orElse(alarms.isPaused() ? Symptom.PAUSED : Symptom.HEALTHY),
        shown.map(Verdict::detail).orElse(Detail.NONE));
  }
}
