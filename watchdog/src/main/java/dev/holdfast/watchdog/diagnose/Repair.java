package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.Cause;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * A repair whose outcome is known.
 *
 * @param took from the first sight of the fault until it was gone; empty if the repair failed
 */
public record Repair(
    Instant at, String resource, String cause, Kind kind, Optional<Duration> took) {
  /** What was done, and the symptoms that it is done for. The names are metric labels. */
  @SuppressWarnings("ImmutableEnumChecker")
  public enum Kind {
    REREGISTER(Symptom.NO_STREAM, Symptom.DISPLACED, Symptom.PROBABLY_DISPLACED),
    EXIT(Symptom.NO_STREAM, Symptom.DISPLACED, Symptom.FOLDER_DELETED),
    KILL(Symptom.PLUGIN_FROZEN),
    RECONNECT(Symptom.DISCONNECTED, Symptom.UNREGISTERED, Symptom.DISPLACED),
    DELETE_POD(
        Symptom.DISCONNECTED,
        Symptom.UNREGISTERED,
        Symptom.DISPLACED,
        Symptom.PLUGIN_FROZEN,
        Symptom.PLUGIN_DOWN,
        Symptom.SLICES_MISSING,
        Symptom.DRIVER_DOWN);

    final List<Symptom> symptoms;

    Kind(Symptom... symptoms) {
      this.symptoms = List.of(symptoms);
    }

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The labels of one series of the repair counter. */
  public record Labels(String cause, String action, String outcome) {}

  /** The causes of a new registration that mean that the plugin has repaired itself. */
  static final List<Cause> SELF_REPAIRS =
      List.of(
          Cause.CAUSE_KUBELET_RESTARTED,
          Cause.CAUSE_STREAM_ENDED,
          Cause.CAUSE_SOCKET_DELETED,
          Cause.CAUSE_SUCCESSOR_GONE,
          Cause.CAUSE_DISPLACED);

  /** The combinations of labels that the rules lead to. */
  public static List<Labels> possibleLabels() {
    List<Labels> all = new ArrayList<>();
    SELF_REPAIRS.forEach(
        cause -> all.add(new Labels(label(cause), Kind.REREGISTER.label(), "restored")));
    for (Kind kind : Kind.values()) {
      for (Symptom symptom : kind.symptoms) {
        all.add(new Labels(symptom.label(), kind.label(), "restored"));
        all.add(new Labels(symptom.label(), kind.label(), "failed"));
      }
    }
    return all;
  }

  static String label(Cause cause) {
    return cause.name().substring("CAUSE_".length()).toLowerCase(Locale.ROOT);
  }

  public String action() {
    return kind.label();
  }

  public String outcome() {
    return took.isPresent() ? "restored" : "failed";
  }
}
