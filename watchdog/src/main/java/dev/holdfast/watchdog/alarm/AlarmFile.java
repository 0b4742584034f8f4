package dev.holdfast.watchdog.alarm;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Keeps the open alarms in alarms.json, so that the next watchdog goes on with them. During a
 * rollout the pod that acts for the node writes the file, and the other follows it.
 */
public final class AlarmFile {
  // A kubelet restart causes less downtime than this, and so no write.
  private static final long DOWNTIME_STEP_SECONDS = 5;

  private final Storage file;
  private final String bootId;
  private Object known = List.of(Map.of(), Map.of(), false);

  /** Downtime counts only within one boot. */
  public AlarmFile(Storage file, String bootId) {
    this.file = file;
    this.bootId = bootId;
  }

  /** Takes over what another watchdog has stored since this one last read or wrote the file. */
  public Alarms follow(Alarms own, Instant now) {
    Alarms stored = read(now);
    if (essence(stored).equals(known)) {
      return own;
    }
    known = essence(stored);
    Alarms next = own.copy();
    next.open.values().removeIf(alarm -> !own.isCurrent(alarm));
    stored.open.forEach(next.open::putIfAbsent);
    stored.downtime.forEach((name, time) -> next.downtime.merge(name, time, Durations::max));
    next.paused = stored.paused;
    return next;
  }

  /**
   * Writes alarms.json if the alarms have changed, or if the file has. The other pod of a rollout
   * overwrites it when it takes over while this pod's plugin is away.
   */
  public void store(Alarms alarms) {
    if (!essence(alarms).equals(known) || !essence(read(alarms.at)).equals(known)) {
      known = essence(alarms);
      file.write(
          Json.object()
              .with("alarms", alarms.open().stream().map(AlarmFile::toJson).toList())
              .with("paused", alarms.paused)
              .with("bootId", bootId)
              .with("downtimeSeconds", downtimeSeconds(alarms)));
    }
  }

  /** The parts of the alarms whose change makes the watchdog write alarms.json. */
  private static Object essence(Alarms alarms) {
    Map<Subject, List<Object>> open = new HashMap<>();
    alarms.open.forEach(
        (subject, alarm) -> open.put(subject, List.of(alarm.symptom(), alarm.occurrence())));
    return List.of(open, downtimeSeconds(alarms), alarms.paused);
  }

  private static Map<String, Long> downtimeSeconds(Alarms alarms) {
    Map<String, Long> seconds = new TreeMap<>();
    alarms.downtime.forEach((name, time) ->
        seconds.put(name, time.toSeconds() / DOWNTIME_STEP_SECONDS * DOWNTIME_STEP_SECONDS));
    seconds.values().removeIf(value -> value == 0);
    return seconds;
  }

  private Alarms read(Instant now) {
    JsonValue json = file.read();
    Alarms stored = new Alarms();
    stored.paused = Boolean.TRUE.equals(json.get("paused").raw());
    json.get("alarms").items().stream()
        .flatMap(item -> parse(item, now).stream())
        .forEach(alarm -> stored.open.put(alarm.subject(), alarm));
    if (json.get("bootId").text().equals(bootId)) {
      json.get("downtimeSeconds")
          .fields()
          .forEach((name, seconds) ->
              stored.downtime.put(
                  name, Duration.ofSeconds(Math.clamp(seconds.number(), 0, Integer.MAX_VALUE))));
    }
    return stored;
  }

  private static Json.Builder toJson(Alarm alarm) {
    return Json.object()
        .with("check", alarm.subject().check().name().toLowerCase(Locale.ROOT))
        .with("name", alarm.subject().name())
        .with("diagnosis", alarm.symptom().label())
        .with("occurrence", alarm.occurrence())
        .with("detail", alarm.detail().full())
        .with("detailForAnyone", alarm.detail().forAnyone());
  }

  /** Empty for an alarm that this version does not know, and so could never end. */
  private static Optional<Alarm> parse(JsonValue json, Instant now) {
    Detail detail = new Detail(json.get("detail").text(), json.get("detailForAnyone").text());
    return named(Subject.Check.values(), json.get("check"))
        .flatMap(check ->
            named(Symptom.values(), json.get("diagnosis"))
                .filter(symptom -> symptom.severity() == Symptom.Severity.ALARM)
                .map(symptom ->
                    new Alarm(
                        check.of(json.get("name").text()),
                        symptom,
                        detail,
                        json.get("occurrence").text(),
                        now,
                        Instant.MIN,
                        Alarm.Attempts.NONE)));
  }

  private static <T extends Enum<T>> Optional<T> named(T[] values, JsonValue name) {
    return Stream.of(values)
        .filter(value -> value.name().equalsIgnoreCase(name.text()))
        .findFirst();
  }
}
