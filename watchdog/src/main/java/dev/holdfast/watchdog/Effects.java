package dev.holdfast.watchdog;

import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.status.NodeStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Everything that the {@link Loop} does to the plugin, the node and the API server. */
public interface Effects {
  int budgetLeft();

  int eventsWaiting();

  /**
   * Sends the plugin the Node's labels and the confirmed losses, and removes the links of past
   * reconnects.
   */
  void keepHouse(Observation observed, List<String> confirmedLosses);

  /** Keeps the Node's allocatable equal to the kubelet's counts, for these resources only. */
  void guardAllocatable(Observation observed, Set<String> own, Set<String> others);

  /** Returns the action's event. {@code ended} are the resources that it takes away for a while. */
  Optional<NodeEvent> apply(Action action, Set<String> ended);

  /** Keeps the list of pods fresh while there are faults whose pods must be named. */
  void findPodsOf(Set<String> faults);

  void send(NodeEvent event);

  /** Lets the pod turn Ready. */
  void openGate();

  void setCondition(NodeStatus status);

  void leaveConditionAlone();
}
