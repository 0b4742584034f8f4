package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Targets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Remembers the hardware that pools have just stopped giving, after an edit or a change on the
 * host. Allocate can still answer with it for a moment, and the kubelet stores that answer later
 * still. So a container can first be seen several scans after its hardware has left the pool.
 */
final class WithdrawnGrants {
  /** The usual delay is about a second. The rest is for a node that is short of CPU. */
  private static final Duration KEPT = Duration.ofSeconds(30);

  private record Given(ResourceName pool, Grant grant) {}

  /** {@code devices} is what each of the grant's names led to. */
  private record Last(Map<String, Set<String>> devices, Instant at) {}

  /** The newest comes first. */
  private final SequencedMap<Given, Last> withdrawn = new LinkedHashMap<>();

  /** {@code targets} are those of the scan that found {@code before}. */
  void record(
      ResourceName pool, List<Grant> before, Targets targets, List<Grant> after, Instant now) {
    if (before.equals(after)) {
      return;
    }
    Set<Grant> left = new HashSet<>(after);
    for (Grant grant : before.stream().filter(each -> !left.contains(each)).toList()) {
      Map<String, Set<String>> devices = new HashMap<>();
      grant.hardware().forEach(name -> devices.put(name, targets.of(name).devices()));
      withdrawn.putFirst(new Given(pool, grant), new Last(Map.copyOf(devices), now));
    }
  }

  /** What the name led to when the pool last gave it with these IDs; empty if it did not. */
  Optional<Set<String>> meaning(ResourceName pool, List<String> ids, String name) {
    return withdrawn.entrySet().stream()
        .filter(each -> each.getKey().pool().equals(pool) && each.getKey().grant().comesWith(ids))
        .flatMap(each -> Stream.ofNullable(each.getValue().devices().get(name)))
        .findFirst();
  }

  /** Call this only once every container in the checkpoint has been seen. */
  void forgetOld(Instant now) {
    withdrawn.values().removeIf(last -> Durations.elapsed(last.at(), KEPT, now));
  }
}
