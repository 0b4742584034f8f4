package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.DraView;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Checks that a DRA driver answers and has published its slices. */
record DraRule(Evaluation eval, String driver) {

  Verdict evaluate() {
    Subject subject = Check.REGISTRATION.of(driver);
    Counts counts = eval.counts(driver);
    Optional<Symptom> waiting = ThirdPartyRule.waiting(eval);
    if (waiting.isPresent()) {
      return new Unknown(subject, waiting.get());
    }
    if (counts.expected().orElse(0) == 0) {
      return new Clear(subject);
    }
    if (eval.isStarting(driver)) {
      return new Unknown(subject, Symptom.STARTING);
    }
    Optional<SocketMatches> down =
        sockets().filter(each -> each.live().stream().noneMatch(this::works));
    if (down.isPresent()) {
      return fault(Symptom.DRIVER_DOWN, down.get().describe());
    }
    Optional<DraView> dra = eval.observed.thirdParty().dra();
    if (counts.listed().isEmpty()) {
      return new Unknown(
          subject, Symptom.UNVERIFIED, Detail.of(dra.flatMap(DraView::failure).orElse("")));
    }
    List<DraView.Pool> pools = dra.orElseThrow().pools(driver);
    if (pools.isEmpty()) {
      return fault(Symptom.SLICES_MISSING, "this node has no ResourceSlice of it");
    }
    return pools.stream()
        .filter(pool -> !pool.complete())
        .<Verdict>map(pool ->
            fault(
                Symptom.SLICES_MISSING,
                "the pool " + Text.quote(pool.name()) + " lacks some of its slices"))
        .findFirst()
        .orElse(new Clear(subject));
  }

  /** A driver that starts again makes a new socket, and gets a new grace period with it. */
  private Fault fault(Symptom symptom, String detail) {
    List<PluginSocket> live = sockets().map(SocketMatches::live).orElse(List.of());
    return ThirdPartyRule.fault(eval, driver, symptom, detail)
        .evidence(live.stream().map(PluginSocket::identity).toList());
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
