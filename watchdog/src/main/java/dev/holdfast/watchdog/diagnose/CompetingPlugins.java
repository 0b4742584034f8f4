package dev.holdfast.watchdog.diagnose;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Instant;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Guesses which other plugin's socket serves a resource. The kubelet has no call that would tell,
 * and from Kubernetes 1.37 a wrong list can outlast the plugin that sent it.
 *
 * @param since a socket that is not named for the resource is suspected only if it appeared later
 * @param suspect the socket that the latest evaluation suspected
 */
record CompetingPlugins(Instant since, Optional<KubeletView.OtherSocket> suspect) {
  static final CompetingPlugins NONE = after(Instant.MAX);

  static CompetingPlugins after(Instant time) {
    return new CompetingPlugins(time, Optional.empty());
  }

  /** The next guess, when the kubelet lists {@code listed} devices that are not the ones sent. */
  CompetingPlugins next(
      String resource, List<KubeletView.OtherSocket> live, int listed, int attempts, Instant now) {
    Optional<KubeletView.OtherSocket> named =
        live.stream().filter(socket -> isNamedFor(socket.name(), resource)).findFirst();
    if (listed == 0) {
      // A competing plugin that lists no devices may have lost its own stream, so one new
      // registration does it no harm. It is suspected only after that attempt.
      return new CompetingPlugins(since, named.filter(_ -> attempts > 0));
    }
    if (named.isPresent()) {
      return new CompetingPlugins(since, named);
    }
    if (suspect.isPresent()) {
      return live.contains(suspect.get()) ? this : after(now);
    }
    return new CompetingPlugins(
        since,
        live.stream()
            .filter(socket -> socket.appeared().isAfter(since))
            .max(Comparator.comparing(KubeletView.OtherSocket::appeared)));
  }

  /** Whether a socket is suspected only because of when it appeared. */
  boolean isByTimingOnly(String resource) {
    return suspect.filter(socket -> !isNamedFor(socket.name(), resource)).isPresent();
  }

  /** The plugins that Holdfast replaces name their sockets for the resource, one in Base64. */
  private static boolean isNamedFor(String socket, String resource) {
    String name = resource.substring(resource.indexOf('/') + 1);
    return socket.equals(name + ".sock")
        || socket.endsWith("_" + name + ".sock")
        || socket.endsWith("-" + name + ".sock")
        || socket.startsWith(
            "gdp-" + Base64.getEncoder().encodeToString(resource.getBytes(UTF_8)) + "-");
  }
}
