package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.time.Durations;
import dev.holdfast.common.vendor.PluginSocket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What is known of the sockets that have matched a resource's entry. The kubelet does not say which
 * of them serves, and a glob may match another plugin's.
 *
 * @param served the live matches when the kubelet last listed the resource
 * @param sole the last socket that was the only match while the resource was listed
 * @param ambiguous the sockets other than {@code sole} that matched together with another, either
 *     while the resource was lost or for longer than a rollout takes
 */
record SocketHistory(List<PluginSocket> served, Optional<String> sole, Set<String> ambiguous) {
  static final SocketHistory INITIAL = new SocketHistory(List.of(), Optional.empty(), Set.of());

  // The longest that a new pod's socket is taken to run beside the old pod's.
  private static final Duration ROLLOUT = Duration.ofMinutes(2);

  SocketHistory whileListed(List<PluginSocket> live, Instant now) {
    if (live.size() == 1) {
      return new SocketHistory(live, Optional.of(live.getFirst().identity()), Set.of());
    }
    List<PluginSocket> settled =
        live.stream().filter(each -> Durations.elapsed(each.since(), ROLLOUT, now)).toList();
    return new SocketHistory(live, sole, settled.size() < 2 ? ambiguous : allButSole(settled));
  }

  SocketHistory whileLost(List<PluginSocket> live) {
    return live.size() < 2 ? this : new SocketHistory(List.of(), sole, allButSole(live));
  }

  boolean hasServed(PluginSocket socket) {
    return served.stream()
        .anyMatch(
            old -> old.identity().equals(socket.identity()) && old.since().equals(socket.since()));
  }

  boolean mayBeAnotherPlugins(PluginSocket socket) {
    return ambiguous.contains(socket.identity()) || wasLostWithANewerMatch(socket);
  }

  /**
   * Whether this socket served beside a newer one, and the resource was lost when the newer one
   * went away. The newer socket was then the one that served, so this one may be another plugin's.
   * In a rollout it is the older socket that goes.
   */
  private boolean wasLostWithANewerMatch(PluginSocket socket) {
    return hasServed(socket)
        && served.stream()
            .anyMatch(other ->
                !other.identity().equals(socket.identity())
                    && !other.since().isBefore(socket.since()));
  }

  private Set<String> allButSole(List<PluginSocket> sockets) {
    return sockets.stream()
        .map(PluginSocket::identity)
        .filter(identity -> !sole.equals(Optional.of(identity)))
        .collect(Collectors.toSet());
  }
}
