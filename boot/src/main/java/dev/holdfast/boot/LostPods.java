package dev.holdfast.boot;

import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.PodDirectories;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Finds the pods that holdfast-boot has not kept, because the kubelet admitted them before it had
 * read the lists. No plugin hears of a pod that fails then, so this class looks at the pods'
 * directories.
 */
record LostPods(PodDirectories directories, List<Listing> listings, InstantSource clock) {
  // A pod that was deleted while the node was down also ends first, and loses its directory later.
  private static final Duration DELETION = Duration.ofSeconds(10);
  private static final Duration POLL = Duration.ofMillis(100);

  /** Empty if no pod was lost, or if {@code stop} is signalled before that is certain. */
  Optional<String> await(Wakeup stop) throws InterruptedException {
    Instant start = clock.instant();
    for (List<String> lost = find(); !lost.isEmpty(); lost = find()) {
      if (Durations.elapsed(start, DELETION, clock.instant())) {
        return Optional.of(
            "pods of "
                + Text.some(lost, 8)
                + " have ended since the reboot. Any with UnexpectedAdmissionError failed before"
                + " the kubelet had read the lists; delete those that no controller replaces");
      }
      if (stop.await(POLL)) {
        break;
      }
    }
    return Optional.empty();
  }

  private List<String> find() {
    List<String> lost = new ArrayList<>();
    for (Listing listing : listings) {
      long ended =
          listing.podUids().stream()
              .filter(uid -> directories.hasEnded(uid) && !directories.isDeleted(uid))
              .count();
      if (ended > 0) {
        lost.add(BootReport.withPods(listing.resource(), ended));
      }
    }
    return lost;
  }
}
