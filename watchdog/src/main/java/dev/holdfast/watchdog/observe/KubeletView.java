package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.rpc.SocketState;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The kubelet, as seen from its directories.
 *
 * @param listed the pod-resources API's answer; empty if there was none
 * @param stalled whether that API took the call and did not answer in time
 * @param neighbours other plugins' live sockets; looked for only when some count is off
 * @param checkpointed resources that had healthy devices when the kubelet last wrote its checkpoint
 * @param deletedMount a mounted directory of the watchdog's that is gone on the host
 * @param pods the last answer that had any pod; empty if there has been none
 */
public record KubeletView(
    Path socket,
    SocketState state,
    Optional<Map<String, HealthyIds>> listed,
    boolean stalled,
    List<Neighbour> neighbours,
    Optional<Set<String>> checkpointed,
    Optional<Path> deletedMount,
    Optional<PodList> pods) {
  /** Another plugin's socket, and when the watchdog first saw it. */
  public record Neighbour(String name, String identity, Instant appeared) {}

  public HealthyIds tally(String resource) {
    return listed.map(tallies -> tallies.get(resource)).orElse(HealthyIds.NONE);
  }

  /** The pods that hold devices of this resource. */
  public List<String> holders(String resource) {
    return pods.stream()
        .flatMap(list -> list.holdings().stream())
        .filter(holding -> holding.resource().equals(resource))
        .map(PodDevices::pod)
        .distinct()
        .sorted()
        .toList();
  }
}
