package dev.holdfast.watchdog.alarm;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.PodRef;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * A symptom that is seen now. A rule makes one with the constructor, and adds what else it knows
 * before it reports it.
 */
public final class Fault implements Finding.Verdict {
  private final Subject subject;
  private final Symptom symptom;
  private final Detail detail;

  final Map<Repair.Kind, Function<String, Action>> remedies = new EnumMap<>(Repair.Kind.class);
  String counts = "";
  String advice = "";
  String occurrence = "";
  Object evidence = "";
  Optional<Instant> since = Optional.empty();
  Optional<Circumstance> circumstance = Optional.empty();
  boolean awaitsEvidence;
  List<FailedDevice> devices = List.of();
  Map<PodRef, String> pods = Map.of();

  public Fault(Subject subject, Symptom symptom, Detail detail) {
    symptom.checkIs(Symptom.Severity.ALARM);
    this.subject = subject;
    this.symptom = symptom;
    this.detail = detail;
  }

  /** The counts of the resources that it affects, in words. */
  @CanIgnoreReturnValue
  public Fault counts(Object words) {
    counts = words.toString();
    return this;
  }

  /** The event's last sentence if there is no repair. */
  @CanIgnoreReturnValue
  public Fault advice(String sentence) {
    advice = sentence;
    return this;
  }

  /** The hardware that has failed. Its pods are told once the alarm is open. */
  @CanIgnoreReturnValue
  public Fault devices(List<FailedDevice> failed) {
    devices = failed;
    return tell(FailedDevice.byPod(subject.name(), failed));
  }

  /** What each of these pods is told once the alarm is open. */
  @CanIgnoreReturnValue
  public Fault tell(Map<PodRef, String> sentences) {
    pods = sentences;
    return this;
  }

  /** The grace starts anew when this value changes. */
  @CanIgnoreReturnValue
  public Fault evidence(Object value) {
    evidence = value;
    return this;
  }

  /** An open alarm sends another event when this changes. It must outlast a restart unchanged. */
  @CanIgnoreReturnValue
  public Fault occurrence(String which) {
    occurrence = which;
    return this;
  }

  /** For a fault that began before it was first seen. */
  @CanIgnoreReturnValue
  public Fault since(Instant time) {
    since = Optional.of(time);
    return this;
  }

  @CanIgnoreReturnValue
  public Fault given(Circumstance known) {
    circumstance = Optional.of(known);
    return this;
  }

  /** While it awaits evidence, the end of the grace opens no alarm. */
  @CanIgnoreReturnValue
  public Fault awaitsEvidence(boolean awaits) {
    awaitsEvidence = awaits;
    return this;
  }

  /**
   * Offers a repair that is possible now. It is made only if the table has it for the symptom.
   * {@code action} gets the sentence that gives the reason.
   */
  @CanIgnoreReturnValue
  public Fault offer(Repair.Kind kind, Function<String, Action> action) {
    remedies.put(kind, action);
    return this;
  }

  /** Whether a healthy node looks the same for a moment, while a change takes effect. */
  public boolean mayBeLag() {
    return circumstance
        .filter(known ->
            known == Circumstance.LIST_ON_ITS_WAY
                || known == Circumstance.NODE_TRAILS
                || known == Circumstance.POD_MAY_STOP)
        .isPresent();
  }

  @Override
  public Subject subject() {
    return subject;
  }

  @Override
  public Symptom symptom() {
    return symptom;
  }

  @Override
  public Detail detail() {
    return detail;
  }

  Duration grace(Policy policy) {
    return circumstance.map(known -> known.grace).orElse(symptom.grace()).length(policy);
  }
}
