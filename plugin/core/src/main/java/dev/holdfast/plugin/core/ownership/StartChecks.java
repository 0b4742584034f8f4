package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.StartCheck;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Turns stale answers into each pool's {@link StartCheck}. */
final class StartChecks {
  /** The checkpoint keeps a pod that has ended. By this time the kubelet has dropped such a pod. */
  private static final Duration REPORT_UNNAMED_AFTER = PodNames.INTERVAL.plusSeconds(5);

  private final AllocatedDevices kubelet;
  private final PodNames names;
  private final Map<Held, Instant> staleSince = new HashMap<>();

  StartChecks(AllocatedDevices kubelet, PodNames names) {
    this.kubelet = kubelet;
    this.names = names;
  }

  /** {@code checked} are all the answers that this scan has seen. */
  StartCheck of(Pool pool, List<Held> checked, Map<Held, StoredAnswers.Fault> faults, Instant now) {
    staleSince.keySet().retainAll(faults.keySet());
    Map<String, StartCheck.Stale> byPod = new TreeMap<>();
    faults.forEach((held, fault) -> {
      if (held.isOf(pool.name())) {
        Instant since = staleSince.computeIfAbsent(held, _ -> now);
        boolean lives =
            names.find(held).isPresent() || Durations.elapsed(since, REPORT_UNNAMED_AFTER, now);

        byPod.putIfAbsent(
            held.podUid(),
            new StartCheck.Stale(
                held.podUid(), names.of(held), fault.why(), fault.mayReturn(), lives));
      }
    });
    return new StartCheck(
        ids -> allowStart(pool, ids, checked, faults),
        List.copyOf(byPod.values()),
        StartCheck.Boot.AWAY,
        0);
  }

  /** Reads the checkpoint again, because the IDs may have gone to a new pod since the last scan. */
  private void allowStart(
      Pool pool, List<String> ids, List<Held> checked, Map<Held, StoredAnswers.Fault> faults)
      throws IOException {
    for (Held held : heldOr(checked)) {
      if (!held.isOf(pool.name()) || !Set.copyOf(held.ids()).equals(Set.copyOf(ids))) {
        continue;
      }
      StoredAnswers.Fault fault = faults.get(held);
      if (fault != null) {
        throw new IOException(
            "this container may not start, because "
                + fault.why()
                + "; delete the pod to have its devices allocated anew");
      }
      if (!checked.contains(held) && !isCurrent(pool, held)) {
        throw new IOException("this container's devices have yet to be checked");
      }
    }
  }

  private static boolean isCurrent(Pool pool, Held held) {
    Set<String> given = new HashSet<>();
    pool.grants().stream()
        .filter(grant -> grant.comesWith(held.ids()))
        .forEach(grant -> given.addAll(grant.hardware()));
    return held.hardware().allMatch(given::contains);
  }

  private List<Held> heldOr(List<Held> known) {
    try {
      return kubelet.held();
    } catch (IOException e) {
      return known;
    }
  }
}
