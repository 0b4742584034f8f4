package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.rpc.SocketState;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the kubelet's sockets and files show.
 *
 * @param listed the allocatable devices from the pod-resources API; empty if it did not answer
 * @param stalled whether that API took the call and did not answer in time
 * @param otherSockets other plugins' live sockets; checked only when some count is wrong
 * @param checkpointed the healthy devices of each resource when the kubelet last wrote its
 *     checkpoint
 * @param deletedMount a directory that the watchdog has mounted and that is gone on the host
 * @param pods the last list of pods that was not empty
 */
public record KubeletView(
    Path socket,
    SocketState state,
    Optional<Map<String, HealthyIds>> listed,
    boolean stalled,
    List<OtherSocket> otherSockets,
    Optional<Map<String, Integer>> checkpointed,
    Optional<Path> deletedMount,
    Optional<PodList> pods) {
  /** Another plugin's socket, and when the watchdog first saw it. */
  public record OtherSocket(String name, String identity, Instant appeared) {}

  public boolean isDown() {
    return state == SocketState.DEAD || state == SocketState.MISSING;
  }

  /** The pods that have devices of this resource. */
  public List<String> podsUsing(String resource) {
    return pods.stream()
        .flatMap(list -> list.devices().stream())
        .filter(devices -> devices.resource().equals(resource))
        .map(PodDevices::pod)
        .distinct()
        .sorted()
        .toList();
  }

  public Optional<HealthyIds> healthyIds(String resource) {
    return listed.map(all -> HealthyIds.of(resource, all));
  }

  KubeletView with(List<OtherSocket> sockets, Optional<Map<String, Integer>> checkpoint) {
    return new KubeletView(socket, state, listed, stalled, sockets, checkpoint, deletedMount, pods);
  }
}
