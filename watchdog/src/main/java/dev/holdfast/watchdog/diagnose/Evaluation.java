package dev.holdfast.watchdog.diagnose;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** The inputs of one diagnosis, and the outputs that its rules add to. */
final class Evaluation {
  /** How long a reading must last to count. A starting kubelet shows counts that do not last. */
  static final Duration SETTLE = Duration.ofSeconds(1);

  final Observation observed;
  final Policy policy;
  final Instant now;
  final History history;
  final Map<String, Expected> expected;
  private final int budgetLeft;

  final List<Action> actions = new ArrayList<>();
  final List<NodeEvent> events = new ArrayList<>();
  final List<Repair> repairs = new ArrayList<>();

  /** By resource, the alert that this evaluation has resolved. {@link ServingRule} reports it. */
  final Map<String, AlertState.Alert> resolved = new HashMap<>();

  final Map<PodSelector, Instant> podDeletions;
  boolean budgetSpentReported;
  private int restarts;
  private Optional<Instant> requeueAt = Optional.empty();

  Evaluation(
      Observation observed,
      Map<String, Expected> expected,
      int budgetLeft,
      Policy policy,
      History history) {
    this.observed = observed;
    this.now = observed.now();
    this.expected = expected;
    this.budgetLeft = budgetLeft;
    this.policy = policy;
    this.history = history;
    this.podDeletions = new HashMap<>(history.podDeletions());
    this.budgetSpentReported = history.budgetSpentReported() && budgetLeft == 0;
  }

  Counts counts(String resource) {
    return new Counts(
        Stream.ofNullable(expected.get(resource)).mapToInt(Expected::count).findFirst(),
        observed.sent(resource).stream().mapToInt(ResourceStatus::getHealthy).findFirst(),
        observed.kubeletCount(resource),
        observed.nodeCount(resource));
  }

  boolean isPaused() {
    return observed.isPaused();
  }

  boolean isThirdParty(String resource) {
    return Optional.ofNullable(expected.get(resource)).filter(Expected::thirdParty).isPresent();
  }

  Instant startupEnds(String resource) {
    return history
        .started()
        .plus(isThirdParty(resource) ? policy.thirdParty().startupGrace() : policy.startupGrace());
  }

  boolean isStartingUp(String resource) {
    return !hasReached(startupEnds(resource));
  }

  /** How long a resource may be away before it alerts. */
  Duration grace(String resource) {
    return DraView.isDriver(resource) ? policy.thirdParty().draGrace() : policy.nodeGrace();
  }

  /** Whether Holdfast's plugin is told to exit. */
  boolean isRestarting() {
    return actions.stream().anyMatch(action -> action instanceof Action.Exit);
  }

  boolean hasReached(Instant time) {
    return !now.isBefore(time);
  }

  boolean hasLasted(AlertState state, Duration duration) {
    return hasReached(state.since().plus(duration));
  }

  Optional<Duration> requeueAfter() {
    return requeueAt.map(time -> Duration.between(now, time));
  }

  /** Returns the plan as an event's last sentence, or says that the watchdog only observes. */
  String unlessObserving(String plan) {
    return policy.repairs() ? plan : "Nothing is done, because WATCHDOG_MODE is observe.";
  }

  /** Asks for another evaluation at this time, unless it has passed. The earliest request wins. */
  void requeueAt(Instant time) {
    if (now.isBefore(time) && requeueAt.map(time::isBefore).orElse(true)) {
      requeueAt = Optional.of(time);
    }
  }

  /** Asks for another evaluation when the symptom has lasted this long, and returns the state. */
  @CanIgnoreReturnValue
  AlertState requeueWhenLasted(AlertState state, Duration duration) {
    requeueAt(state.since().plus(duration));
    return state;
  }

  void emit(Reason reason, String message) {
    events.add(new NodeEvent(reason, message));
  }

  /**
   * Adds a restart if the budget allows, and otherwise reports once what happens {@code instead}.
   * One exit serves every resource that asks for it in this evaluation.
   */
  boolean tryRestart(Action action, String why, String instead) {
    if (action instanceof Action.Exit && isRestarting()) {
      return true;
    }
    if (budgetLeft > restarts) {
      restarts++;
      actions.add(action);
      return true;
    }
    if (!budgetSpentReported) {
      budgetSpentReported = true;
      emit(
          Reason.REPAIR_BUDGET_SPENT,
          "%s WATCHDOG_RESTART_BUDGET allows no more restarts for now, so %s. The node needs a person."
              .formatted(why, instead));
    }
    return false;
  }

  /** Records that the last repair for the firing alert, if there was one, did not help. */
  void recordFailedRepair(String resource, AlertState state) {
    state.alert().ifPresent(alert -> recordRepair(resource, alert, Optional.empty()));
  }

  /** For a fault that is absent now: resolves its alert once it has been absent for this long. */
  AlertState resolveAfter(Duration duration, String resource, AlertState state) {
    if (state.alert().isEmpty()) {
      return state;
    }
    Instant clearSince = state.clearSince().orElse(now);
    if (!hasReached(clearSince.plus(duration))) {
      requeueAt(clearSince.plus(duration));
      return state.clear(now);
    }
    AlertState.Alert alert = state.alert().get();
    recordRepair(resource, alert, Optional.of(Duration.between(alert.startedAt(), clearSince)));
    // Of two alerts of one resource, the one that was repaired explains the recovery.
    if (alert.attempts().last().isPresent() || !resolved.containsKey(resource)) {
      resolved.put(resource, alert);
    }
    return state.resolved();
  }

  private void recordRepair(String resource, AlertState.Alert alert, Optional<Duration> took) {
    Optional<Repair.Kind> last = alert.attempts().last();
    last.ifPresent(
        kind -> repairs.add(new Repair(now, resource, alert.symptom().label(), kind, took)));
  }
}
