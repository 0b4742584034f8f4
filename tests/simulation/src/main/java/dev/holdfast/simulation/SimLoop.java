package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.Effects;
import dev.holdfast.watchdog.Loop;
import dev.holdfast.watchdog.Rest;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.status.NodeStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One run of the watchdog: the production {@link Loop}, on virtual time and a model's effects. */
abstract class SimLoop implements Effects {
  static final Duration POLL = Duration.ofSeconds(5);

  final SimProcess process;
  private final SeededNode node;
  private Optional<NodeStatus> status = Optional.empty();
  private Runnable cancelPass = () -> {};
  private Instant nextPass = Instant.MAX;
  private final Rest rest = new Rest(POLL);
  private boolean woken;

  SimLoop(SeededNode node) {
    this.node = node;
    process = new SimProcess(node.time);
  }

  abstract Loop loop();

  /** The model's checks, and what the process does with the result. */
  abstract void afterPass(Loop.Result result, boolean first);

  Alarms alarms() {
    return status.map(NodeStatus::alarms).orElse(Alarms.NONE);
  }

  final AlarmFile alarmFile(SimState state, String bootId) {
    return new AlarmFile(
        node.flaw == Flaw.FORGETS_ALARMS ? Storage.NONE : state.open("alarms"), bootId);
  }

  /** Whether the kubelet answers as it did in this observation, and nothing has woken the loop. */
  boolean isUnchangedSince(Observation last) {
    return false;
  }

  final void reconcileWithin(Duration delay) {
    woken = true;
    pollWithin(delay);
  }

  private void pollWithin(Duration delay) {
    if (node.time.instant().plus(delay).isBefore(nextPass)) {
      cancelPass.run();
      nextPass = node.time.instant().plus(delay);
      cancelPass = process.after(delay, this::poll);
    }
  }

  @Override
  public void findPodsOf(Set<String> faults) {}

  @Override
  public void send(NodeEvent event) {
    node.trace(this + ": " + event.reason().text(), event.message());
    node.warnings += event.reason().isWarning() ? 1 : 0;
  }

  @Override
  public int eventsWaiting() {
    return 0;
  }

  // The models have no labels, links, condition or writes of the allocatable.

  @Override
  public void keepHouse(Observation observed, List<String> confirmedLosses) {}

  @Override
  public void guardAllocatable(Observation observed, Set<String> own, Set<String> others) {}

  @Override
  public void setCondition(NodeStatus status) {}

  @Override
  public void leaveConditionAlone() {}

  private void poll() {
    nextPass = Instant.MAX;
    if (!woken
        && rest.allowsSkipping(node.time.instant())
        && isUnchangedSince(status.orElseThrow().observed())) {
      pollWithin(POLL);
    } else {
      reconcile();
    }
  }

  private void reconcile() {
    boolean first = status.isEmpty();
    boolean wasWoken = woken;
    woken = false;
    Loop.Result result = loop().reconcile();
    status = Optional.of(result.status());
    rest.afterPass(result.quiet() && !wasWoken, node.time.instant());
    pollWithin(Durations.min(result.nextWithin().orElse(POLL), POLL));
    afterPass(result, first);
  }
}
