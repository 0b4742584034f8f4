package dev.holdfast.watchdog.diagnose;

import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.observe.Observation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Remembers which resources this watchdog has seen to work. Until all have, the Node condition must
 * not be False, since that lets pods onto a new node.
 */
public final class FirstProof {
  private final Set<String> proven = new HashSet<>();
  private boolean knowsResources;

  /** Returns what has not been seen to work yet. */
  public List<String> awaited(Observation observed, DiagnosisResult diagnosis) {
    knowsResources |=
        observed.isWatchdogOnly() || observed.status().filter(PluginStatus::getReady).isPresent();
    List<String> awaited = new ArrayList<>();
    for (ResourceDiagnosis resource : diagnosis.resources()) {
      String name = resource.name();
      if (!works(name, diagnosis.alarms(), observed)) {
        awaited.add(name);
      } else if (resource.counts().listed().orElse(0) > 0) {
        // A resource without devices is not recorded, since a later label may expect some.
        proven.add(name);
      }
    }
    awaited.removeAll(proven);
    return awaited.isEmpty() && !knowsResources ? List.of("the plugin") : awaited;
  }

  /** A handover hides some of the checks. The old pod has made them, and its condition stands. */
  private static boolean works(String resource, Alarms alarms, Observation observed) {
    List<Check> checks =
        observed.hasRole(Role.ROLE_SUCCESSOR)
            ? List.of(Check.SERVING)
            : List.of(Check.SERVING, Check.COUNT, Check.LINK, Check.NODE_STATUS);
    return checks.stream()
        .allMatch(check -> alarms.verdict(check.of(resource)).orElse(null) instanceof Clear);
  }
}
