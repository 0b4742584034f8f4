package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.common.rpc.SocketState;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The kubelet, as seen from its folders.
 *
 * @param listed the pod-resources API's answer; empty if there was none
 * @param neighbours other plugins' live sockets; looked for only when some count is off
 * @param checkpointed resources that had healthy devices when the kubelet last wrote its checkpoint
 * @param deletedMount a mounted folder of the watchdog's that is gone on the host
 */
public record KubeletView(
    Path socket,
    SocketState state,
    Optional<Map<String, Tally>> listed,
    List<Neighbour> neighbours,
    Optional<Set<String>> checkpointed,
    Optional<Path> deletedMount) {
  /** Another plugin's socket, and whether it is newer than each of ours, by our socket's name. */
  public record Neighbour(String name, String identity, Set<String> newerThan) {}

  public Tally tally(String resource) {
    return listed.map(tallies -> tallies.get(resource)).orElse(Tally.NONE);
  }
}
