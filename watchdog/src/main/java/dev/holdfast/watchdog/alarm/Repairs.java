package dev.holdfast.watchdog.alarm;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.alarm.Repair.Kind;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Chooses a fault's next repair from the table, within the back-offs and the restart budget. */
final class Repairs {
  private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);
  private static final Duration MAX_REREGISTER_BACKOFF = Duration.ofMinutes(1);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(10);
  private static final Duration KILL_AGAIN = Duration.ofSeconds(30);

  private final Pass pass;
  private int budgetLeft;
  private boolean exiting;

  Repairs(Pass pass, int budgetLeft) {
    this.pass = pass;
    this.budgetLeft = budgetLeft;
    pass.alarms.budgetSpentReported &= budgetLeft == 0;
  }

  /** The table's repairs that the rule has offered, in the table's order. */
  static List<Kind> offered(Fault fault) {
    return fault.symptom().repairs().stream().filter(fault.remedies::containsKey).toList();
  }

  void takePrecaution(Action action) {
    boolean killed =
        action instanceof Action.Kill
            && pass.actions.stream().anyMatch(Action.Kill.class::isInstance);
    if (pass.policy.repairs() && !killed) {
      pass.actions.add(action);
    }
  }

  /** A reconnect harms no pod, so it alone need not wait until the grace is over. */
  Optional<Kind> due(Fault fault, boolean graceIsOver) {
    if (!pass.policy.repairs()) {
      return Optional.empty();
    }
    Alarm.Attempts attempts =
        pass.alarms.open(fault.subject()).map(Alarm::attempts).orElse(Alarm.Attempts.NONE);
    List<Kind> offered = offered(fault);
    if (offered.isEmpty()
        || (offered.getFirst() != Kind.RECONNECT
            && !(graceIsOver && pass.next.isDue(attempts.nextAt())))) {
      return Optional.empty();
    }
    boolean givesUp =
        offered.contains(Kind.EXIT) && attempts.count() >= pass.policy.reregisterLimit();
    return Optional.of(givesUp ? Kind.EXIT : offered.getFirst());
  }

  /** Returns the alarm with this attempt. {@code why} is the sentence that states the fault. */
  Alarm make(Optional<Kind> repair, Alarm alarm, Fault fault, String why) {
    boolean reconnectFailed =
        alarm.attempts().last().equals(Optional.of(Kind.RECONNECT)) && !fault.awaitsEvidence;
    boolean onlyDeletionFailed =
        alarm.attempts().last().equals(Optional.of(Kind.DELETE_POD))
            && !offered(fault).contains(Kind.DELETE_POD)
            && pass.next.isDue(alarm.attempts().nextAt());
    if (reconnectFailed || onlyDeletionFailed) {
      pass.recordRepair(alarm, Optional.empty());
      alarm = alarm.with(alarm.attempts().withLast(Optional.empty()));
    }
    Optional<Alarm.Attempts> next =
        repair.isEmpty() ? Optional.empty() : attempt(repair.get(), alarm.attempts(), fault, why);
    if (next.isEmpty()) {
      return alarm;
    }
    pass.recordRepair(alarm, Optional.empty());
    pass.next.requestAt(next.get().nextAt());
    return alarm.with(next.get());
  }

  /** A new plugin process gets a full set of attempts for every resource. */
  void finish() {
    if (exiting) {
      pass.alarms.open.replaceAll((_, alarm) ->
          alarm.attempts().last().equals(Optional.of(Kind.REREGISTER))
              ? alarm.with(afterExit())
              : alarm);
    }
  }

  /** Empty if the budget does not allow it. */
  private Optional<Alarm.Attempts> attempt(
      Kind kind, Alarm.Attempts before, Fault fault, String why) {
    Function<String, Action> action = remedy(fault, kind);
    int count = before.count();
    Duration nodeGrace = pass.policy.nodeGrace();
    return switch (kind) {
      case REREGISTER -> {
        pass.actions.add(action.apply(why));
        pass.next.requestAt(pass.now.plus(Engine.SECOND_LOOK));
        // The Node needs its whole grace to show a result.
        yield next(
            kind,
            count + 1,
            fault.symptom() == Symptom.PROBABLY_DISPLACED
                ? Durations.backOff(nodeGrace, count, MAX_BACKOFF)
                : Durations.backOff(FIRST_BACKOFF, count, MAX_REREGISTER_BACKOFF));
      }
      case EXIT -> exit(before, fault, why);
      case KILL -> {
        pass.actions.add(action.apply(why));
        yield next(kind, 0, KILL_AGAIN);
      }
      case RECONNECT -> {
        pass.actions.add(action.apply(why));
        pass.next.requestAt(pass.now.plus(Engine.SETTLE));
        yield Optional.of(before.withLast(Optional.of(kind)));
      }
      case DELETE_POD ->
          deletePod((Action.DeletePod) action.apply(why))
              ? next(kind, count + 1, Durations.backOff(nodeGrace, count + 1, MAX_BACKOFF))
              : Optional.empty();
    };
  }

  /** One exit serves every resource that needs it in this pass. */
  private Optional<Alarm.Attempts> exit(Alarm.Attempts before, Fault fault, String problem) {
    boolean canRegister = offered(fault).contains(Kind.REREGISTER);
    String why =
        canRegister
            ? problem + " Registering again has failed " + Text.count(before.count(), "time") + "."
            : problem;
    String instead =
        canRegister
            ? "the watchdog goes on asking the plugin to register, slowly"
            : "the plugin is left as it is";
    exiting = exiting || spend(remedy(fault, Kind.EXIT).apply(why), why, instead);
    if (exiting) {
      return Optional.of(afterExit());
    }
    return canRegister ? attempt(Kind.REREGISTER, before, fault, problem) : Optional.empty();
  }

  /** One pod often serves several resources, and its replacement needs time for all of them. */
  private boolean deletePod(Action.DeletePod action) {
    Instant last = pass.alarms.podDeletions.getOrDefault(action.pod(), Instant.MIN);
    if (!Durations.elapsed(last, pass.policy.nodeGrace(), pass.now)) {
      return true;
    }
    boolean deleted = spend(action, action.why(), "the pod is left alone");
    if (deleted) {
      pass.alarms.podDeletions.put(action.pod(), pass.now);
    }
    return deleted;
  }

  /**
   * Adds a restart if the budget allows, and otherwise reports once what happens {@code instead}.
   */
  private boolean spend(Action restart, String why, String instead) {
    if (budgetLeft > 0) {
      budgetLeft--;
      pass.actions.add(restart);
      return true;
    }
    if (!pass.alarms.budgetSpentReported) {
      pass.alarms.budgetSpentReported = true;
      pass.emit(
          Reason.REPAIR_BUDGET_SPENT,
          "%s WATCHDOG_RESTART_BUDGET allows no more restarts for now, so %s. The node needs a person."
              .formatted(why, instead));
    }
    return false;
  }

  private Alarm.Attempts afterExit() {
    return next(Kind.EXIT, 0, Grace.REGISTRATION.length(pass.policy)).orElseThrow();
  }

  private Optional<Alarm.Attempts> next(Kind kind, int count, Duration backoff) {
    return Optional.of(new Alarm.Attempts(count, Optional.of(kind), pass.now.plus(backoff)));
  }

  private static Function<String, Action> remedy(Fault fault, Kind kind) {
    return requireNonNull(fault.remedies.get(kind));
  }
}
