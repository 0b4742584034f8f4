package dev.holdfast.boot.placeholder;

import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Decides when a placeholder registers and when it leaves. It does no I/O. */
public final class Decider {
  /** The kubelet's clean-up after our stream would hit a registration made at once. */
  public static final Duration PAUSE = Duration.ofMillis(100);

  /** Up to 1.24 the kubelet answers Register first, and dials afterwards. */
  public static final Duration DIAL_TIME = Duration.ofSeconds(1);

  /** A plugin makes its socket up to this long before it registers. */
  static final Duration SELF_REGISTRATION = Duration.ofSeconds(5);

  /** Leaves the kubelet time to store our own list, and Holdfast's plugin time to call Release. */
  static final Duration OTHER_LIST_GRACE = Duration.ofSeconds(10);

  // The kubelet admits its pods within a second of making its socket.
  private static final Duration KUBELET_POLL = Duration.ofMillis(20);
  private static final Duration POLL = Duration.ofMillis(250);
  private static final Duration RETRY = Duration.ofSeconds(1);

  /**
   * One observation.
   *
   * @param kubeletRun identifies the kubelet that listens; empty if none does
   * @param pluginSocket identifies the one live socket of another vendor's plugin
   * @param otherList whether the kubelet has stored another list than ours, since we registered
   * @param mayBeReplaced whether a plugin may have registered the same list, on a socket that is
   *     not known
   * @param end set when the wait is over whatever else is seen
   */
  public record Seen(
      Instant now,
      Optional<String> kubeletRun,
      boolean streaming,
      Optional<String> pluginSocket,
      boolean otherList,
      boolean mayBeReplaced,
      Optional<State> end) {}

  /** What to do next. */
  public sealed interface Step {}

  public record Wait(Duration duration) implements Step {}

  public record Register() implements Step {}

  /**
   * Ends our stream.
   *
   * @param decoy whether a failing registration comes first. From 1.25 to 1.36 that leaves the
   *     kubelet no client to close at the end of our stream, and the plugin keeps its devices.
   * @param registerPlugin whether the plugin's socket is then registered, so that the kubelet
   *     notices its next loss
   */
  public record Leave(State outcome, boolean decoy, boolean registerPlugin) implements Step {}

  private Optional<String> kubeletRun = Optional.empty();
  private Optional<String> pluginSocket = Optional.empty();
  private Instant pluginSince = Instant.MIN;
  private Optional<Instant> otherListSince = Optional.empty();
  private Instant nextAttempt = Instant.MIN;

  public Step next(Seen seen) {
    remember(seen);
    boolean pluginListens = kubeletRun.isPresent() && pluginSocket.isPresent();
    if (pluginListens
        && (seen.end().isPresent()
            || Durations.elapsed(pluginSince, SELF_REGISTRATION, seen.now()))) {
      return new Leave(State.HANDED_OVER, seen.streaming(), true);
    }
    if (seen.end().equals(Optional.of(State.HANDED_OVER))) {
      return new Leave(State.HANDED_OVER, seen.streaming(), false);
    }
    if (otherListSince
        .filter(since ->
            seen.end().isPresent()
                || (!pluginListens && Durations.elapsed(since, OTHER_LIST_GRACE, seen.now())))
        .isPresent()) {
      return new Leave(State.UNCONFIRMED, true, false);
    }
    if (seen.end().isPresent()) {
      // Without a decoy the kubelet counts 0, and no pod is bound for devices that nobody serves.
      return new Leave(seen.end().get(), seen.streaming() && seen.mayBeReplaced(), false);
    }
    if (seen.streaming()) {
      return new Wait(POLL);
    }
    if (kubeletRun.isEmpty() || seen.now().isBefore(nextAttempt)) {
      return new Wait(KUBELET_POLL);
    }
    nextAttempt = seen.now().plus(RETRY);
    return new Register();
  }

  private void remember(Seen seen) {
    if (!seen.kubeletRun().equals(kubeletRun)) {
      nextAttempt = Instant.MIN;
    }
    if (!seen.kubeletRun().equals(kubeletRun) || !seen.pluginSocket().equals(pluginSocket)) {
      pluginSince = seen.now();
    }
    kubeletRun = seen.kubeletRun();
    pluginSocket = seen.pluginSocket();
    otherListSince =
        seen.streaming() && seen.otherList()
            ? otherListSince.or(() -> Optional.of(seen.now()))
            : Optional.empty();
  }
}
