package dev.holdfast.e2e.soak;

import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.soak.RandomFaults.Kind;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** What Holdfast must do about each fault that lasts until an operator corrects it. */
record LastingFaults(Lab lab, SoakChecks checks, RandomFaults faults) {
  /** {@code burst} has the faults that have struck, none of which is corrected yet. */
  void awaitEffects(Set<Kind> burst) {
    // After a bad rollout, a crash can leave the node with only the pod that sees no hardware.
    if (burst.contains(Kind.BAD_ROLLOUT)) {
      return;
    }
    if (burst.contains(Kind.PAUSE)) {
      checks.until(
          "the pause to end every alarm",
          () -> new Holdfast(lab).alerts().equals(Optional.of(List.of())));
      return;
    }
    if (hasAny(burst, Kind.TYPO, Kind.WRONG_SELECTOR, Kind.LOSE_CONFIG)) {
      checks.untilMetric("holdfast_fault_info{file=");
      checks.until("the last good version to serve", () -> new Kubelet(lab).count("rdma/a") > 0);
    }
    // A VF that goes in the same scan as an edit of its pool has no name. SoakChecks still requires
    // an alarm if that empties the pool.
    if (burst.contains(Kind.UNPLUG_VF)
        && !hasAny(burst, Kind.MOVE_DEVICES, Kind.MOVE_FROM_INIT_CONTAINER)) {
      checks.untilMetric("device=\"" + SoakConfig.VF + "\"");
    }
    if (hasAny(burst, Kind.UNPLUG_ADAPTER, Kind.LINK_DOWN)) {
      checks.untilMetric("device=\"" + SoakConfig.ADAPTER + "\"");
    } else if (burst.contains(Kind.FLAP_LINK)) {
      // The alarm ends one grace after the last loss, so the link goes on flapping.
      checks.until(
          "the flapping link to raise an alarm",
          () -> {
            boolean seen = checks.hasMetric("state=\"link_flapping\"");
            faults.flapLink();
            return seen;
          });
    }
    if (burst.contains(Kind.REFUSE_EVENTS)) {
      // A request for the status makes the watchdog test its writes.
      checks.until(
          "the refused events to raise an alarm",
          () ->
              new Holdfast(lab)
                  .pages("/status").stream()
                      .anyMatch(page -> page.contains("may not write events")));
    }
  }

  private static boolean hasAny(Set<Kind> burst, Kind... kinds) {
    return Stream.of(kinds).anyMatch(burst::contains);
  }
}
