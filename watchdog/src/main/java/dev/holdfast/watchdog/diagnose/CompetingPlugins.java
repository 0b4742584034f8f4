package dev.holdfast.watchdog.diagnose;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Guesses whether another plugin's socket serves a resource. The API has no call that would tell,
 * and from Kubernetes 1.37 a wrong list can outlast the plugin that sent it.
 *
 * @param since a socket that is not named for the resource is suspect only if it appeared after
 *     this
 * @param blamed the socket that the last look has blamed
 */
record CompetingPlugins(Instant since, Optional<KubeletView.Neighbour> blamed) {
  static final CompetingPlugins NONE = after(Instant.MAX);

  static CompetingPlugins after(Instant time) {
    return new CompetingPlugins(time, Optional.empty());
  }

  /** {@code listed} is the kubelet's count, or else the Node's; it differs from what was sent. */
  CompetingPlugins look(
      String resource, List<KubeletView.Neighbour> live, int listed, int attempts, Instant now) {
    Optional<KubeletView.Neighbour> named =
        live.stream().filter(neighbour -> isNamedFor(neighbour.name(), resource)).findFirst();
    if (listed == 0) {
      // A rival that lists nothing may itself be stuck at 0, and one try takes nothing from it.
      return new CompetingPlugins(since, named.filter(_ -> attempts > 0));
    }
    if (named.isPresent()) {
      return new CompetingPlugins(since, named);
    }
    if (blamed.isPresent()) {
      return live.contains(blamed.get()) ? this : after(now);
    }
    return new CompetingPlugins(
        since,
        live.stream()
            .filter(neighbour -> neighbour.appeared().isAfter(since))
            .max(Comparator.comparing(KubeletView.Neighbour::appeared)));
  }

  /** Whether the blame rests on timing alone. */
  boolean isGuess(String resource) {
    return blamed.filter(neighbour -> !isNamedFor(neighbour.name(), resource)).isPresent();
  }

  /** The replaced plugins put the resource's name in their socket's, one of them in Base64. */
  private static boolean isNamedFor(String socket, String resource) {
    String name = resource.substring(resource.indexOf('/') + 1);
    return socket.equals(name + ".sock")
        || socket.endsWith("_" + name + ".sock")
        || socket.endsWith("-" + name + ".sock")
        || socket.startsWith(
            "gdp-" + Base64.getEncoder().encodeToString(resource.getBytes(UTF_8)) + "-");
  }
}
