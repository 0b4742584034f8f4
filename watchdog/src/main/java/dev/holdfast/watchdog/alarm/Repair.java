package dev.holdfast.watchdog.alarm;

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
  /** What was done. The names are metric labels. */
  public enum Kind {
    REREGISTER,
    EXIT,
    KILL,
    RECONNECT,
    DELETE_POD;

    /** Whether the action's own event states the fault, and so stands for the alarm's. */
    boolean reportsItself() {
      return this == EXIT || this == KILL;
    }

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** The labels of one series of the repair counter. */
  public record Labels(String cause, String action, String outcome) {}

  /** The causes of a new registration that mean that the plugin has repaired itself. */
  public static final List<Cause> SELF_REPAIRS =
      List.of(
          Cause.CAUSE_KUBELET_RESTARTED,
          Cause.CAUSE_STREAM_ENDED,
          Cause.CAUSE_SOCKET_DELETED,
          Cause.CAUSE_SUCCESSOR_GONE,
          Cause.CAUSE_DISPLACED);

  /** The combinations of labels that the table leads to. */
  public static List<Labels> possibleLabels() {
    List<Labels> all = new ArrayList<>();
    SELF_REPAIRS.forEach(
        cause -> all.add(new Labels(label(cause), Kind.REREGISTER.label(), "restored")));
    for (Symptom symptom : Symptom.values()) {
      for (Kind kind : symptom.repairs()) {
        all.add(new Labels(symptom.label(), kind.label(), "restored"));
        all.add(new Labels(symptom.label(), kind.label(), "failed"));
      }
    }
    return all;
  }

  public static String label(Cause cause) {
    return cause.name().substring("CAUSE_".length()).toLowerCase(Locale.ROOT);
  }

  public String action() {
    return kind.label();
  }

  public String outcome() {
    return took.isPresent() ? "restored" : "failed";
  }
}
