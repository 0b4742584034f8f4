package dev.holdfast.watchdog.alarm;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.alarm.Finding.Blocked;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Finding.Precaution;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject.Check;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Turns findings into alarms, events and actions. It is a pure function.
 *
 * <p>A fault is pending until it has outlasted its grace, or its first repair is due. Its alarm is
 * then open until the fault has been seen to be absent for {@link #SETTLE}.
 */
public final class Engine {
  public static final Duration SECOND_LOOK = Duration.ofMillis(400);

  /** How long a reading must last to count. */
  public static final Duration SETTLE = Duration.ofSeconds(1);

  /**
   * What the engine needs to know beside the findings.
   *
   * @param paused empty while the Node has not been seen; the pause then stays as it was
   * @param awaitsNode whether the first answer about the Node, and so about the pause, is on its
   *     way
   * @param actsForNode false for the pod of a rollout that does not serve
   * @param complete whether a subject without a finding is known to be gone
   */
  public record Situation(
      Instant now,
      Optional<Boolean> paused,
      boolean awaitsNode,
      boolean actsForNode,
      boolean complete,
      int budgetLeft) {}

  /** The plugin's own downtime is kept beside that of the resources, under this name. */
  private static final String PLUGIN = Subject.PROCESS.name();

  private final Alarms before;
  private final Alarms alarms;
  private final Pass pass;
  private final Repairs repairs;
  private final Situation situation;

  private Engine(Alarms before, Situation situation, Policy policy, NextPass next) {
    this.before = before;
    this.situation = situation;
    alarms = before.copy();
    alarms.at = situation.now();
    alarms.paused = situation.paused().orElse(before.paused);
    alarms.latest.clear();
    alarms.notices.clear();
    pass = new Pass(situation.now(), policy, alarms, next);
    repairs = new Repairs(pass, situation.budgetLeft());
  }

  /**
   * The verdicts on the plugin must come before those on its resources, and the backstop's last.
   */
  public static Outcome run(
      Alarms before, List<Finding> findings, Situation situation, Policy policy, NextPass next) {
    Engine engine = new Engine(before, situation, policy, next);
    if (engine.alarms.paused) {
      engine.pause(findings);
    } else {
      findings.forEach(engine::take);
      if (situation.complete()) {
        engine.dropVanished();
      }
    }
    engine.repairs.finish();
    engine.alarms.failed.keySet().retainAll(engine.alarms.open.keySet());
    if (situation.actsForNode()) {
      PodEvents.emit(engine.pass);
    }
    return engine.pass.outcome();
  }

  /**
   * A pause ends every alarm, and what is still wrong afterwards raises a new one. Only a frozen
   * plugin is still killed, because no pod of any kind starts while it hangs.
   */
  private void pause(List<Finding> findings) {
    alarms.downtime.clear();
    alarms.ended.clear();
    for (Finding finding : findings) {
      switch (finding) {
        case Fault fault when ignoresPause(fault) -> take(fault);
        case Precaution(Action.Kill _) -> take(finding);
        case Notice notice -> {
          if (!before.notices.containsKey(notice)) {
            pass.emit(notice.symptom().reason(), notice.message());
          }
          alarms.notices.put(notice, before.notices.getOrDefault(notice, false));
        }
        default -> {}
      }
    }
    alarms.open.keySet().retainAll(alarms.latest.keySet());
  }

  private boolean ignoresPause(Fault fault) {
    return fault.symptom() == Symptom.PLUGIN_FROZEN
        && fault.subject().equals(Subject.PROCESS)
        && pass.policy.repairs();
  }

  private void take(Finding finding) {
    switch (finding) {
      case Verdict verdict -> judge(verdict);
      case Notice notice -> {
        if (!before.notices.getOrDefault(notice, false)) {
          pass.emit(notice.symptom().reason(), notice.message());
        }
        alarms.notices.put(notice, true);
      }
      case Precaution(Action action) -> repairs.takePrecaution(action);
    }
  }

  private void judge(Verdict verdict) {
    Subject subject = verdict.subject();
    Instant since = unchangedSince(verdict).orElse(pass.now);
    alarms.latest.put(subject, new Alarms.Latest(verdict, since));
    if (subject.check() == Check.SERVING) {
      addUpDowntime(verdict);
    } else if (subject.equals(Subject.PROCESS)) {
      timeAbsence(verdict);
    }
    switch (verdict) {
      case Fault fault when situation.awaitsNode() && !ignoresPause(fault) -> {}
      case Fault fault when subject.check() == Check.SERVING -> onBackstop(fault, since);
      case Fault fault -> onFault(fault, graceEnds(fault, since));
      case Clear clear -> onClear(clear, since);
      case Blocked _ -> sharePluginsAlarm(subject);
      case Unknown _ -> {}
    }
  }

  private Optional<Instant> unchangedSince(Verdict verdict) {
    Subject subject = verdict.subject();
    return verdict instanceof Fault fault
        ? before.since(subject, fault.symptom(), fault.evidence)
        : before
            .verdict(subject)
            .filter(last -> last.getClass() == verdict.getClass())
            .flatMap(_ -> before.since(subject));
  }

  /**
   * When the fault raises its alarm. A fault that is dated back still gets a second look, because
   * it may be the watchdog that was stopped meanwhile, and not the plugin.
   */
  private Instant graceEnds(Fault fault, Instant firstSeen) {
    Duration grace = fault.grace(pass.policy);
    if (isAbsence(fault)) {
      return pass.now.plus(grace.minus(alarms.downtime.getOrDefault(PLUGIN, Duration.ZERO)));
    }
    return fault
        .since
        .map(since -> Collections.max(List.of(since.plus(grace), firstSeen.plus(SETTLE))))
        .orElse(firstSeen.plus(grace));
  }

  private void onFault(Fault fault, Instant graceEnds) {
    boolean due = pass.next.isDue(graceEnds) && !fault.awaitsEvidence;
    Optional<Repair.Kind> repair = repairs.due(fault, due);
    if (due || repair.isPresent()) {
      raise(fault, repair);
    } else if (alarms.isOpen(fault.subject(), fault.symptom())) {
      // The hardware is not stored with the alarm, so a new watchdog learns of it here.
      alarms.failed.putIfAbsent(fault.subject(), fault.devices);
      alarms.open.computeIfPresent(
          fault.subject(), (_, alarm) -> alarm.seen(alarm.detail(), pass.now));
    }
  }

  private void raise(Fault fault, Optional<Repair.Kind> repair) {
    Subject subject = fault.subject();
    Optional<Alarm> old = alarms.open(subject);
    // An open alarm sends no second event for the same fault, nor while a repair's result is
    // awaited.
    boolean known =
        old.filter(alarm ->
                alarm.isFor(fault) || (fault.awaitsEvidence && alarm.symptom() == fault.symptom()))
            .isPresent();
    Instant startedAt =
        old.map(Alarm::startedAt)
            .or(() -> fault.since)
            .or(() -> alarms.since(subject))
            .orElseThrow();
    Alarm alarm =
        known
            ? old.orElseThrow().seen(fault.detail(), pass.now)
            : new Alarm(
                subject,
                fault.symptom(),
                fault.detail(),
                fault.occurrence,
                startedAt,
                pass.now,
                old.map(Alarm::attempts).orElse(Alarm.Attempts.NONE));
    alarms.open.put(subject, alarm);
    alarms.failed.put(subject, fault.devices);
    String problem = Wording.problem(fault, pass.policy);
    if (!known && repair.filter(Repair.Kind::reportsItself).isEmpty()) {
      pass.emit(
          fault.symptom().reason(), (problem + " " + Wording.plan(fault, pass.policy)).strip());
    }
    alarms.open.put(subject, repairs.make(repair, alarm, fault, problem));
  }

  /** Time without proof adds up, so that a resource that flaps still raises an alarm. */
  private void addUpDowntime(Verdict verdict) {
    String resource = verdict.subject().name();
    Duration passed = Duration.between(before.at, pass.now);
    Duration downtime = before.downtime.getOrDefault(resource, Duration.ZERO);
    downtime =
        switch (before.verdict(verdict.subject()).orElse(null)) {
          // The fault ended at some time since the last pass, so at most a second of that time
          // counts.
          case Fault _ when verdict instanceof Clear ->
              downtime.plus(Durations.min(passed, SETTLE));
          case Fault last -> Durations.min(last.grace(pass.policy), downtime.plus(passed));
          case Clear _ -> downtime.minus(passed);
          case null -> verdict instanceof Fault ? Durations.max(downtime, silence()) : downtime;
          default -> downtime;
        };
    alarms.downtime.put(resource, downtime);
    alarms.downtime.values().removeIf(time -> !time.isPositive());
  }

  /**
   * How long the plugin has listened without answering. A resource that is new in its next answer
   * may have been down for all that time.
   */
  private Duration silence() {
    return before
        .verdict(Subject.PROCESS)
        .flatMap(verdict -> verdict instanceof Fault fault ? fault.since : Optional.empty())
        .map(since -> Duration.between(since, pass.now))
        .orElse(Duration.ZERO);
  }

  /**
   * Adds up how long the plugin's process has been away, for alarms.json. A plugin that has never
   * had a device has no resource whose downtime the next watchdog could go by.
   */
  private void timeAbsence(Verdict verdict) {
    if (!isAbsence(verdict)) {
      alarms.downtime.remove(PLUGIN);
    } else if (before.verdict(Subject.PROCESS).filter(Engine::isAbsence).isPresent()) {
      addUpDowntime(verdict);
    }
  }

  private static boolean isAbsence(Verdict verdict) {
    return verdict.subject().equals(Subject.PROCESS) && verdict.symptom() == Symptom.PLUGIN_DOWN;
  }

  /** The backstop's alarm gives way to that of any rule which sees the cause. */
  private void onBackstop(Fault fault, Instant since) {
    Subject subject = fault.subject();
    List<Subject> others =
        List.of(Check.REGISTRATION.of(subject.name()), Check.COUNT.of(subject.name()));
    List<Alarm> explaining = others.stream().flatMap(other -> alarms.open(other).stream()).toList();
    if (explaining.stream().anyMatch(alarms::isCurrent)) {
      alarms.open.remove(subject);
      alarms.latest.put(subject, new Alarms.Latest(fault, pass.now));
      return;
    }
    Duration grace = fault.grace(pass.policy);
    Instant dueAt =
        explaining.isEmpty() && alarms.open(subject).isEmpty()
            ? pass.now.plus(
                grace.minus(alarms.downtime.getOrDefault(subject.name(), Duration.ZERO)))
            : since.plus(grace);
    if (!alarms.isOpen(subject, fault.symptom()) && !pass.next.isDue(dueAt)) {
      // Downtime is added up from pass to pass, so frequent passes keep the sum exact.
      pass.next.requestAt(pass.now.plus(SETTLE));
      return;
    }
    Optional<Fault> cause =
        alarms.pending().stream()
            .filter(other ->
                others.contains(other.subject())
                    && !other.mayBeLag()
                    && alarms.open(subject).isEmpty())
            .findFirst();
    raise(cause.orElse(fault), Optional.empty());
  }

  private void sharePluginsAlarm(Subject subject) {
    alarms
        .open(Subject.PROCESS)
        .or(() -> alarms.open(Subject.CRASHES))
        .ifPresent(plugin ->
            alarms.open.putIfAbsent(
                subject,
                new Alarm(
                    subject,
                    plugin.symptom(),
                    Detail.NONE,
                    "",
                    plugin.startedAt(),
                    pass.now,
                    Alarm.Attempts.NONE.withLast(plugin.attempts().last()))));
  }

  private void onClear(Clear clear, Instant since) {
    Subject subject = clear.subject();
    Alarm alarm = alarms.open.get(subject);
    Duration settle =
        clear.circumstance().map(known -> known.grace.length(pass.policy)).orElse(SETTLE);
    // During a rollout the stored alarm may be the serving pod's. This pod's own mounts or token
    // may work while that pod's do not, so it ends only the alarms whose fault it has seen itself.
    boolean mayEnd =
        alarm != null && (situation.actsForNode() || alarm.seenAt().isAfter(Instant.MIN));
    if (alarm != null && mayEnd && pass.next.isDue(since.plus(settle))) {
      alarms.open.remove(subject);
      pass.recordRepair(alarm, Optional.of(Duration.between(alarm.startedAt(), since)));
      if (subject.isResource()) {
        alarms.ended.merge(
            subject.name(),
            new Alarms.Ended(
                alarm.attempts().last(), clear.ending(), subject.check() == Check.LINK),
            Alarms.Ended::or);
      } else {
        Wording.recovered(alarm, pass.policy)
            .ifPresent(message -> pass.emit(Reason.PLUGIN_RECOVERED, message));
      }
    }
    if (subject.check() == Check.SERVING) {
      reportRestored(clear);
    }
  }

  /** ResourceRestored needs the backstop's proof, and the end of every alarm of the resource. */
  private void reportRestored(Clear serving) {
    String resource = serving.subject().name();
    if (alarms.ended.containsKey(resource)
        && alarms.open.keySet().stream().noneMatch(subject -> subject.isResource(resource))) {
      Alarms.Ended ended = requireNonNull(alarms.ended.remove(resource));
      alarms.downtime.remove(resource);
      if (serving.ending() != Finding.Ending.GONE) {
        pass.emit(Reason.RESOURCE_RESTORED, Wording.restored(resource, ended, serving.counts()));
      }
    }
  }

  private void dropVanished() {
    alarms.open.keySet().retainAll(alarms.latest.keySet());
    alarms
        .downtime
        .keySet()
        .removeIf(
            name -> !name.equals(PLUGIN) && !alarms.latest.containsKey(Check.SERVING.of(name)));
    alarms.ended.keySet().removeIf(name -> !alarms.latest.containsKey(Check.SERVING.of(name)));
  }
}
