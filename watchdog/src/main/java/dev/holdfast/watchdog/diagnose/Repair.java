package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.Cause;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/**
 * A repair whose outcome is known.
 *
 * @param took from the first sight of the fault until it was gone; empty if the repair did not cure
 *     it
 */
public record Repair(
    Instant at, String resource, String cause, Kind kind, Optional<Duration> took) {
  /** What was done. */
  public enum Kind {
    REREGISTER,
    EXIT,
    KILL,
    DELETE_POD
  }

  /** What the plugin repairs by itself. */
  static final Set<Cause> SELF_REPAIRS =
      Collections.unmodifiableSet(
          EnumSet.of(
              Cause.CAUSE_KUBELET_RESTARTED,
              Cause.CAUSE_STREAM_ENDED,
              Cause.CAUSE_SOCKET_DELETED,
              Cause.CAUSE_SUCCESSOR_GONE,
              Cause.CAUSE_DISPLACED));

  /** One of each cause, action and outcome that the rules lead to. */
  public static List<Repair> possible() {
    List<Repair> all = new ArrayList<>();
    SELF_REPAIRS.forEach(cause ->
        all.add(
            new Repair(
                Instant.EPOCH, "", label(cause), Kind.REREGISTER, Optional.of(Duration.ZERO))));
    for (Kind kind : Kind.values()) {
      List<Symptom> causes =
          switch (kind) {
            case REREGISTER ->
                List.of(Symptom.NO_STREAM, Symptom.DISPLACED, Symptom.PROBABLY_DISPLACED);
            case EXIT -> List.of(Symptom.NO_STREAM, Symptom.DISPLACED, Symptom.FOLDER_DELETED);
            case KILL -> List.of(Symptom.PLUGIN_FROZEN);
            case DELETE_POD -> List.of(Symptom.DISCONNECTED, Symptom.UNREGISTERED);
          };
      for (Symptom cause : causes) {
        all.add(new Repair(Instant.EPOCH, "", cause.label(), kind, Optional.of(Duration.ZERO)));
        all.add(new Repair(Instant.EPOCH, "", cause.label(), kind, Optional.empty()));
      }
    }
    return all;
  }

  static String label(Cause cause) {
    return cause.name().substring("CAUSE_".length()).toLowerCase(Locale.ROOT);
  }

  public String action() {
    return kind.name().toLowerCase(Locale.ROOT);
  }

  public String outcome() {
    return took.isPresent() ? "restored" : "failed";
  }
}
