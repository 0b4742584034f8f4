package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.PluginSocket;
import dev.holdfast.watchdog.observe.SocketMatches;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Checks that a DRA driver answers and has published its slices. A kubelet deletes the slices when
 * it starts, and the usual library publishes them again after 30 s, so the grace is long.
 */
record DraRule(Evaluation eval, String driver, Counts counts) {
  private record Finding(Symptom symptom, String detail) {}

  ResourceHistory.Update evaluate(ResourceHistory before) {
    Finding finding = diagnose(before.hadDevices());
    AlertState state = alertAndRepair(before.registration(), finding);
    return new ResourceHistory.Update(before.withRegistration(state), finding.detail());
  }

  private AlertState alertAndRepair(AlertState before, Finding finding) {
    Symptom symptom = finding.symptom();
    // A driver that starts again makes a new socket, and gets a new grace period with it.
    List<PluginSocket> live = sockets().map(SocketMatches::live).orElse(List.of());
    var occurrence =
        new AlertState.Occurrence.OfSockets(live.stream().map(PluginSocket::identity).toList());
    AlertState state = before.withSymptom(symptom, occurrence, eval.now);
    if (symptom == Symptom.HEALTHY) {
      return eval.resolveAfter(Evaluation.SETTLE, driver, state);
    }
    state = state.notClear();
    if (!symptom.isFault()) {
      return state;
    }
    Duration grace = symptom == Symptom.DRIVER_DOWN ? eval.policy.nodeGrace() : eval.grace(driver);
    if (!eval.hasLasted(state, grace)) {
      return eval.requeueWhenLasted(state, grace);
    }
    Escalation escalation = new Escalation(eval, driver, counts);
    return escalation.escalate(state, escalation.why(symptom, finding.detail()));
  }

  private Finding diagnose(boolean hadDevices) {
    Optional<Symptom> waiting = ThirdPartyRule.waiting(eval);
    if (waiting.isPresent() || counts.expected().orElse(0) == 0) {
      return new Finding(waiting.orElse(Symptom.HEALTHY), "");
    }
    if (!hadDevices && eval.isStartingUp(driver)) {
      return new Finding(Symptom.STARTING, "");
    }
    Optional<SocketMatches> down =
        sockets().filter(each -> each.live().stream().noneMatch(this::works));
    if (down.isPresent()) {
      return new Finding(Symptom.DRIVER_DOWN, down.get().describe());
    }
    Optional<DraView> dra = eval.observed.thirdParty().dra();
    if (counts.listed().isEmpty()) {
      return new Finding(Symptom.UNVERIFIED, dra.flatMap(DraView::failure).orElse(""));
    }
    List<DraView.Pool> pools = dra.orElseThrow().pools(driver);
    if (pools.isEmpty()) {
      return new Finding(Symptom.SLICES_MISSING, "this node has no ResourceSlice of it");
    }
    return pools.stream()
        .filter(pool -> !pool.complete())
        .map(pool -> "the pool " + Text.quote(pool.name()) + " lacks some of its slices")
        .map(detail -> new Finding(Symptom.SLICES_MISSING, detail))
        .findFirst()
        .orElse(new Finding(Symptom.HEALTHY, ""));
  }

  /** One slow answer is no fault. */
  private boolean works(PluginSocket socket) {
    return socket.state() instanceof PluginSocket.Unresponsive(Instant since)
        ? !eval.hasReached(since.plus(eval.policy.frozenAfter()))
        : socket.answers();
  }

  private Optional<SocketMatches> sockets() {
    return eval.observed.thirdParty().sockets(driver);
  }
}
