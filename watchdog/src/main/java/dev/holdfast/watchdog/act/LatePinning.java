package dev.holdfast.watchdog.act;

import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import dev.holdfast.watchdog.observe.Observation;
import java.util.Optional;

/** Warns once of each set of containers that the plugin has pinned after their start. */
public final class LatePinning {
  private String reported = "";

  public Optional<NodeEvent> update(Observation observed) {
    Optional<PluginStatus> plugin =
        observed.status().filter(status -> !status.getPinning().getPinnedLate().isEmpty());
    String containers = plugin.map(status -> status.getPinning().getPinnedLate()).orElse("");
    String occurrence = plugin.map(PluginStatus::getInstance).orElse("") + containers;
    if (plugin.isEmpty() || occurrence.equals(reported)) {
      return Optional.empty();
    }
    reported = occurrence;
    return Optional.of(
        new NodeEvent(
            Reason.PINNED_LATE,
            "These containers started while the plugin was not connected to the runtime, and have"
                + " their CPUs only now: "
                + containers
                + ". That resets the affinity of their threads; restart those that set it."));
  }
}
