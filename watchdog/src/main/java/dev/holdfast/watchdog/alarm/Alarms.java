package dev.holdfast.watchdog.alarm;

import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.PodRef;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What the {@link Engine} hands from one pass to the next. Events, metrics, the condition and
 * {@code status} all read it, and nothing but the engine and {@link AlarmFile} makes one.
 */
public final class Alarms {
  public static final Alarms NONE = new Alarms();

  /** A subject's latest verdict, and since when the verdicts have been the same. */
  record Latest(Finding.Verdict verdict, Instant since) {}

  /**
   * A resource's alarm that has ended. It is kept until the resource is seen to work, for the event
   * ResourceRestored.
   */
  record Ended(Optional<Repair.Kind> repair, Finding.Ending ending, boolean ofLinks) {
    /**
     * If several alarms of a resource end, ResourceRestored is worded after the one that had a
     * repair, or whose lower count was accepted. A link's alarm counts only if it is alone.
     */
    Ended or(Ended next) {
      boolean saysMore = next.repair.isPresent() || next.ending == Finding.Ending.ACCEPTED;
      return ofLinks || (saysMore && !next.ofLinks) ? next : this;
    }
  }

  final Map<Subject, Latest> latest = new LinkedHashMap<>();
  final Map<Subject, Alarm> open =
      new TreeMap<>(Comparator.comparing(Subject::check).thenComparing(Subject::name));

  /** By resource. It grows while the resource does not serve and shrinks while it does. */
  final Map<String, Duration> downtime = new TreeMap<>();

  final Map<String, Ended> ended = new HashMap<>();
  final Map<PodSelector, Instant> podDeletions = new HashMap<>();

  /** The notices of the last pass, each with whether its event was sent. */
  final Map<Finding.Notice, Boolean> notices = new HashMap<>();

  /** By open alarm, the hardware that had failed when its fault was last seen. */
  final Map<Subject, List<FailedDevice>> failed = new HashMap<>();

  /** By open alarm, what its pods have been told. */
  final Map<Subject, Map<PodRef, String>> told = new LinkedHashMap<>();

  Instant at = Instant.EPOCH;
  boolean paused;
  boolean budgetSpentReported;

  Alarms() {}

  /** The node's first, and then each resource's. */
  public List<Alarm> open() {
    return List.copyOf(open.values());
  }

  public Optional<Alarm> open(Subject subject) {
    return Optional.ofNullable(open.get(subject));
  }

  public boolean isOpen(Subject subject, Symptom... anyOf) {
    return open(subject).filter(alarm -> List.of(anyOf).contains(alarm.symptom())).isPresent();
  }

  /**
   * Whether the last pass saw the alarm's fault. An alarm also stays open while its fault cannot be
   * checked.
   */
  public boolean isCurrent(Alarm alarm) {
    return verdict(alarm.subject())
        .filter(verdict -> verdict instanceof Fault || verdict instanceof Finding.Blocked)
        .filter(verdict -> verdict.symptom() == alarm.symptom())
        .isPresent();
  }

  /** Whether no alarm is open, and the last pass saw every fault to be absent. */
  public boolean isAllClear() {
    return open.isEmpty()
        && latest.values().stream().allMatch(each -> each.verdict() instanceof Finding.Clear);
  }

  /** The faults that are within their grace. */
  public List<Fault> pending() {
    return latest.values().stream()
        .flatMap(each -> each.verdict() instanceof Fault fault ? Stream.of(fault) : Stream.empty())
        .filter(fault -> !isOpen(fault.subject(), fault.symptom()))
        .toList();
  }

  public Optional<Finding.Verdict> verdict(Subject subject) {
    return Optional.ofNullable(latest.get(subject)).map(Latest::verdict);
  }

  /**
   * Since when the subject has had this symptom with this evidence, if it had it in the last pass.
   */
  public Optional<Instant> since(Subject subject, Symptom symptom, Object evidence) {
    return Optional.ofNullable(latest.get(subject))
        .filter(last ->
            last.verdict() instanceof Fault fault
                && fault.symptom() == symptom
                && fault.evidence.equals(evidence))
        .map(Latest::since);
  }

  /** Since when the subject's verdict has been the same. */
  public Optional<Instant> since(Subject subject) {
    return Optional.ofNullable(latest.get(subject)).map(Latest::since);
  }

  /**
   * Whether the resource has lately been down, under this watchdog or one before it in this boot.
   */
  public boolean hasDowntime(String resource) {
    return downtime.containsKey(resource);
  }

  /** The hardware that the subject's open alarm is about. */
  public List<FailedDevice> failedDevices(Subject subject) {
    return failed.getOrDefault(subject, List.of());
  }

  public boolean isPaused() {
    return paused;
  }

  public boolean isBudgetSpent() {
    return budgetSpentReported;
  }

  Alarms copy() {
    Alarms copy = new Alarms();
    copy.latest.putAll(latest);
    copy.open.putAll(open);
    copy.downtime.putAll(downtime);
    copy.ended.putAll(ended);
    copy.podDeletions.putAll(podDeletions);
    copy.notices.putAll(notices);
    copy.failed.putAll(failed);
    copy.told.putAll(told);
    copy.at = at;
    copy.paused = paused;
    copy.budgetSpentReported = budgetSpentReported;
    return copy;
  }
}
