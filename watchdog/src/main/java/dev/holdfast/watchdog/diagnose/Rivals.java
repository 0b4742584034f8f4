package dev.holdfast.watchdog.diagnose;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.observe.KubeletView;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/**
 * Guesses whether another plugin's socket serves a resource. The API has no call that would tell.
 */
final class Rivals {
  private Rivals() {}

  /** {@code listed} is the kubelet's count, or else the Node's; it differs from what was sent. */
  static Optional<String> of(
      ResourceStatus resource, List<KubeletView.Neighbour> neighbours, int listed, int attempts) {
    Optional<KubeletView.Neighbour> named =
        neighbours.stream()
            .filter(neighbour -> isNamedFor(neighbour.name(), resource.getName()))
            .findFirst();
    if (listed == 0) {
      // A rival that lists nothing may itself be stuck at 0, and one try takes nothing from it.
      return named.filter(_ -> attempts > 0).map(KubeletView.Neighbour::name);
    }
    return named
        .or(() ->
            neighbours.stream()
                .filter(neighbour -> neighbour.newerThan().contains(resource.getSocket()))
                .findFirst())
        .map(KubeletView.Neighbour::name);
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
