package dev.holdfast.watchdog;

import dev.holdfast.watchdog.act.Remediator;
import dev.holdfast.watchdog.act.ServingMarker;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.diagnose.FirstProof;
import dev.holdfast.watchdog.kube.NodeCondition;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PodListPoll;
import dev.holdfast.watchdog.status.NodeStatus;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The loop's effects on a real node. {@code cluster} is empty outside a cluster. */
record NodeEffects(
    Remediator remediator,
    Optional<Cluster> cluster,
    ServingMarker marker,
    PodListPoll podList,
    FirstProof proof)
    implements Effects {

  @Override
  public int budgetLeft() {
    return remediator.budgetLeft();
  }

  @Override
  public int eventsWaiting() {
    return cluster.map(api -> api.events().waiting()).orElse(0);
  }

  @Override
  public void keepHouse(Observation observed, List<String> confirmedLosses) {
    remediator.sendNodeLabels(observed);
    remediator.removeLinks(observed);
    confirmedLosses.forEach(remediator::confirmLoss);
  }

  @Override
  public void guardAllocatable(Observation observed, Set<String> own, Set<String> others) {
    cluster.flatMap(Cluster::allocatable).ifPresent(sync -> sync.update(observed, own, others));
  }

  @Override
  public Optional<NodeEvent> apply(Action action, Set<String> ended) {
    return remediator.apply(action, ended);
  }

  @Override
  public void findPodsOf(Set<String> faults) {
    podList.setFaults(faults);
  }

  @Override
  public void send(NodeEvent event) {
    cluster.ifPresent(api -> api.send(event));
  }

  @Override
  public void openGate() {
    marker.create();
  }

  @Override
  public void setCondition(NodeStatus status) {
    Optional<NodeCondition> condition = cluster.flatMap(Cluster::condition);
    List<String> awaited = proof.awaited(status.observed(), status.diagnosis());
    if (status.alarms().isPaused()) {
      condition.ifPresent(NodeCondition::setPaused);
    } else if (status.problem().isEmpty() && !awaited.isEmpty()) {
      condition.ifPresent(writer -> writer.setStarting(awaited));
    } else if (status.problem().isEmpty() && status.pending().findAny().isPresent()) {
      condition.ifPresent(NodeCondition::setUndecided);
    } else {
      condition.ifPresent(writer -> writer.set(status.problem()));
    }
  }

  @Override
  public void leaveConditionAlone() {
    cluster.flatMap(Cluster::condition).ifPresent(NodeCondition::leaveAlone);
  }
}
