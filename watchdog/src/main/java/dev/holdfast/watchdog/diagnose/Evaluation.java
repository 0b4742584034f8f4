package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The inputs of one diagnosis, and the outputs that its rules add to. */
final class Evaluation {
  /** One good reading is no recovery: a starting kubelet shows counts that do not last. */
  static final Duration HOLD = Duration.ofSeconds(1);

  final Observation seen;
  final Policy policy;
  final Instant now;
  final Map<String, Expected> expected;
  final List<Action> actions = new ArrayList<>();
  final List<NodeEvent> notices = new ArrayList<>();
  final List<Repair> repairs = new ArrayList<>();

  /** By resource, how an alert has ended in this round. */
  final Map<String, String> cures = new HashMap<>();

  private final Instant started;
  private final int budgetLeft;
  Optional<Duration> lookAgain = Optional.empty();
  boolean budgetSpentSaid;

  Evaluation(
      Observation seen,
      Map<String, Expected> expected,
      int budgetLeft,
      Policy policy,
      History history) {
    this.seen = seen;
    this.now = seen.now();
    this.expected = expected;
    this.budgetLeft = budgetLeft;
    this.policy = policy;
    this.started = history.started;
    this.budgetSpentSaid = history.budgetSpentSaid && budgetLeft == 0;
  }

  Counts counts(String resource, Optional<ResourceStatus> sent) {
    Expected wanted = expected.get(resource);
    return new Counts(
        wanted == null ? OptionalInt.empty() : OptionalInt.of(wanted.count()),
        sent.map(status -> OptionalInt.of(status.getHealthy())).orElse(OptionalInt.empty()),
        seen.kubeletCount(resource),
        seen.nodeCount(resource));
  }

  boolean isPaused() {
    return seen.isPaused();
  }

  boolean isStartingUp() {
    return !isDue(started.plus(policy.startupGrace()));
  }

  /** If the time has not come, this asks for a look when it does. */
  boolean isDue(Instant time) {
    if (!now.isBefore(time)) {
      return true;
    }
    Duration left = Duration.between(now, time);
    lookAgain = Optional.of(lookAgain.map(other -> Durations.min(other, left)).orElse(left));
    return false;
  }

  boolean hasLasted(AlertState episode, Duration grace) {
    return isDue(episode.since().plus(grace));
  }

  void tell(Reason reason, String message) {
    notices.add(new NodeEvent(reason, message));
  }

  /** The sentence that closes an alert's message. */
  String doing(String remedy) {
    return policy.repairs() ? remedy : "Nothing is done, because WATCHDOG_MODE is observe.";
  }

  boolean isRestarting() {
    return actions.stream()
        .anyMatch(action -> action instanceof Action.Exit || action instanceof Action.DeletePod);
  }

  /**
   * Adds a restart if the budget allows. One restart serves every resource that asks in this round.
   */
  boolean restart(Action action, String why, String instead) {
    if (budgetLeft > 0) {
      if (!isRestarting()) {
        actions.add(action);
      }
      return true;
    }
    if (!budgetSpentSaid) {
      budgetSpentSaid = true;
      tell(
          Reason.REPAIR_BUDGET_SPENT,
          why
              + " WATCHDOG_RESTART_BUDGET allows no more restarts for now, so "
              + instead
              + ". The node needs a person.");
    }
    return false;
  }

  /** Notes that the last repair, if there was one, did not cure the fault. */
  void repairFailed(String resource, AlertState episode) {
    episode
        .alert()
        .ifPresent(alert ->
            alert
                .lastRepair()
                .ifPresent(kind ->
                    repairs.add(
                        new Repair(
                            now, resource, alert.symptom().label(), kind, Optional.empty()))));
  }

  /**
   * Closes the episode's alert once it has looked well for {@code hold}. {@link ServingRule} says
   * so.
   */
  AlertState closeIfWell(String resource, AlertState episode, boolean well, Duration hold) {
    if (episode.alert().isEmpty()) {
      return episode;
    }
    AlertState next = episode.looksWell(well, now);
    if (next.wellSince().filter(since -> isDue(since.plus(hold))).isEmpty()) {
      return next;
    }
    AlertState.Alert alert = episode.alert().get();
    Duration took = Duration.between(alert.opened(), next.wellSince().orElseThrow());
    alert
        .lastRepair()
        .ifPresent(kind ->
            repairs.add(
                new Repair(now, resource, alert.symptom().label(), kind, Optional.of(took))));
    String how =
        alert
            .lastRepair()
            .map(kind ->
                switch (kind) {
                  case REREGISTER -> "after the plugin registered it again";
                  case EXIT, KILL -> "after the plugin was restarted";
                  case DELETE_POD -> "after its plugin's pod was deleted";
                })
            .orElse("without the watchdog's help");
    if (alert.lastRepair().isPresent() || !cures.containsKey(resource)) {
      cures.put(resource, how);
    }
    return next.closed();
  }
}
