package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Engine;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.Safeguard;

/** Checks that each safeguard which is on can work. */
record SafeguardRule(Evaluation eval) {

  void evaluate() {
    eval.report(verdict(Symptom.EVENTS_REFUSED, health(Safeguard.EVENTS)));
    eval.report(verdict(Symptom.POD_EVENTS_REFUSED, health(Safeguard.POD_EVENTS)));
    eval.report(verdict(Symptom.NODE_READ_REFUSED, health(Safeguard.NODE_READS)));
    eval.report(verdict(Symptom.NODE_WRITE_REFUSED, health(Safeguard.NODE_WRITES)));
    eval.report(verdict(Symptom.POD_RESOURCES_MISSING, health(Safeguard.POD_RESOURCES)));
    eval.report(verdict(Symptom.BOOT_INSTALL_FAILED, health(Safeguard.BOOT_INSTALL)));
    Verdict state = verdict(Symptom.STATE_NOT_STORED, stateHealth());
    boolean justStarted =
        eval.observed.isWatchdogOnly()
            ? eval.alarms.verdict(state.subject()).isEmpty()
            : !eval.hasReached(eval.plugin.roleSince().plus(Engine.SETTLE));
    eval.report(
        state instanceof Fault fault && justStarted ? fault.given(Circumstance.MAY_BE_OLD) : state);
  }

  /** Both processes store state. */
  private Safeguard.Health stateHealth() {
    if (health(Safeguard.STATE) instanceof Safeguard.Fails own) {
      return own;
    }
    return eval.plugin.silence().isPresent()
        ? new Safeguard.Untested()
        : Safeguard.Health.of(NodeRule.reported(eval, NodeFault.Kind.STATE_NOT_STORED));
  }

  private Safeguard.Health health(Safeguard safeguard) {
    return eval.observed.safeguards().getOrDefault(safeguard, new Safeguard.Works());
  }

  private static Verdict verdict(Symptom symptom, Safeguard.Health health) {
    Subject subject = Check.SAFEGUARD.of(symptom.label());
    return switch (health) {
      case Safeguard.Works _ -> new Clear(subject);
      case Safeguard.Untested _ -> new Unknown(subject, Symptom.UNVERIFIED);
      case Safeguard.Fails(String why) -> new Fault(subject, symptom, Detail.of(why));
    };
  }
}
