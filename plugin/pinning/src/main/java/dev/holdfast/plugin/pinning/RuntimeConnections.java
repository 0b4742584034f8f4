package dev.holdfast.plugin.pinning;

import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.nri.NriConnection;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Keeps one connection that the runtime is known to use. Each new connection brings a Synchronize,
 * so more are opened beside it to repair containers, and to check that. One thread owns this.
 */
final class RuntimeConnections implements AutoCloseable {
  // After a reply that took longer, older runtimes keep the connection open and never use it.
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(2);

  private record Open(NriConnection connection, boolean inTime) {}

  private final Path socket;
  private final PinRules rules;
  private final InstantSource clock;
  private final Runnable lost;

  /** Oldest first. */
  private final List<Open> open = new CopyOnWriteArrayList<>();

  RuntimeConnections(Path socket, PinRules rules, InstantSource clock, Runnable lost) {
    this.socket = socket;
    this.rules = rules;
    this.clock = clock;
    this.lost = lost;
  }

  /** Any thread may ask. */
  boolean isConnected() {
    return open.stream().anyMatch(each -> each.connection().isOpen());
  }

  /**
   * Opens another connection, for which the runtime calls Synchronize. Returns true if that found
   * every container as it should be while an earlier connection was in use. The runtime registers
   * one plugin at a time, so no container can then have been missed.
   */
  boolean synchronize() throws IOException, InterruptedException {
    Instant start = clock.instant();
    NriConnection connection = NriConnection.open(socket, rules, lost);
    Open added = new Open(connection, !Durations.elapsed(start, CALL_TIMEOUT, clock.instant()));
    open.removeIf(each -> !each.connection().isOpen());
    Optional<Open> proven = open.reversed().stream().findFirst().filter(Open::inTime);
    open.add(added);
    closeAllBut(open.subList(Math.max(0, open.size() - 2), open.size()));
    return proven.isPresent() && rules.lastRound().changes().isEmpty();
  }

  /**
   * Call this a moment after {@link #synchronize} has returned true, so that the runtime has read
   * the reply.
   */
  void closeChecker() {
    if (open.size() > 1 && open.getFirst().connection().isOpen()) {
      closeAllBut(List.of(open.getFirst()));
    }
  }

  @Override
  public void close() {
    closeAllBut(List.of());
  }

  private void closeAllBut(List<Open> wanted) {
    List<Open> kept = List.copyOf(wanted);
    open.stream().filter(each -> !kept.contains(each)).forEach(each -> each.connection().close());
    open.retainAll(kept);
  }
}
