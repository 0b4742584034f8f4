package dev.holdfast.watchdog.alarm;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.observe.PodRef;
import java.util.List;
import java.util.Optional;

/** Puts the fields of a fault or an alarm into the sentences of its events. */
final class Wording {
  private static final int MAX_PODS = 8;

  private Wording() {}

  /** States the fault. */
  static String problem(Fault fault, Policy policy) {
    String name = fault.subject().name();
    String what = fault.symptom().describe(fault.detail().full());
    String counts = " (" + fault.counts + ").";
    return switch (fault.subject().check()) {
      case PROCESS, CRASHES ->
          Character.toUpperCase(what.charAt(0))
              + what.substring(1)
              + "."
              + (fault.counts.isEmpty() ? "" : " Affected: " + fault.counts + ".");
      case NODE, SAFEGUARD -> "On this node " + what + ".";
      case REGISTRATION, NODE_STATUS -> name + ": " + what + counts;
      case COUNT -> name + " " + fault.detail().full() + counts + pods(fault);
      case LINK -> name + ": " + fault.detail().full() + "." + pods(fault);
      case SERVING ->
          name
              + " has not been seen to work for "
              + Durations.format(fault.grace(policy))
              + ": "
              + what
              + counts;
    };
  }

  private static String pods(Fault fault) {
    List<String> names = fault.pods.keySet().stream().map(PodRef::name).sorted().toList();
    return names.isEmpty() ? "" : " Pods affected: " + Text.some(names, MAX_PODS) + ".";
  }

  /** Says what the watchdog does about the fault, or else what a person should. */
  static String plan(Fault fault, Policy policy) {
    List<Repair.Kind> offered = Repairs.offered(fault);
    if (offered.isEmpty()) {
      return fault.advice;
    }
    if (!policy.repairs()) {
      return "Nothing is done, because WATCHDOG_MODE is observe.";
    }
    return switch (offered.getFirst()) {
      case REREGISTER -> "Asking the plugin to register again.";
      case EXIT, KILL -> "The watchdog will restart the plugin.";
      case RECONNECT -> "Reconnecting its plugin.";
      case DELETE_POD -> "Deleting its plugin's pod.";
    };
  }

  /** Empty for the plugin's process, since each of its resources is reported as restored. */
  static Optional<String> recovered(Alarm alarm, Policy policy) {
    return switch (alarm.subject().check()) {
      case PROCESS -> Optional.empty();
      case CRASHES ->
          Optional.of(
              "The plugin has run for "
                  + Durations.format(policy.nodeGrace())
                  + " since its last crash.");
      default -> Optional.of("The alarm \"" + alarm.symptom().description() + "\" has ended.");
    };
  }

  static String restored(String resource, Alarms.Ended ended, String counts) {
    if (ended.ending() == Finding.Ending.ACCEPTED) {
      return "The present devices of %s are now the expected ones (%s). Nothing has come back."
          .formatted(resource, counts);
    }
    if (ended.ofLinks()) {
      return "The links of %s are up again (%s).".formatted(resource, counts);
    }
    String how =
        switch (ended.repair().orElse(null)) {
          case REREGISTER -> "after the plugin registered it again";
          case EXIT, KILL -> "after the plugin was restarted";
          case RECONNECT -> "after the watchdog registered its socket again";
          case DELETE_POD -> "after its plugin's pod was deleted";
          case null -> "without the watchdog's help";
        };
    return resource + " is back " + how + " (" + counts + ").";
  }
}
