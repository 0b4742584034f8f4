package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads facts on a bounded number of workers. A read that fails or blocks gives the fact's last
 * value, so one sick device never empties a pool. For one thread.
 */
public final class Host implements AutoCloseable {
  private static final int MAX_WORKERS = 16;
  private static final Duration RETRY_STUCK = Duration.ofSeconds(30);
  private static final UeventCount UEVENTS = new UeventCount();

  private static final class Entry {
    Optional<?> value = Optional.empty();
    @Nullable Future<?> stuck;
    Instant stuckSince = Instant.MIN;
    boolean asked;
  }

  private final Path root;
  private final HostFiles files;
  private final InstantSource clock;
  private final Duration timeout;
  private final Map<HostRead<?>, Entry> entries = new HashMap<>();
  private final ExecutorService workers =
      new ThreadPoolExecutor(
          0,
          MAX_WORKERS,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          Thread.ofPlatform().name("host-read").daemon().factory());

  private String uevents = "";
  private boolean ueventsStill;

  /** {@code timeout} is how long one read may take. */
  public Host(Path root, InstantSource clock, Duration timeout) {
    this.root = root;
    this.files = new HostFiles(root);
    this.clock = clock;
    this.timeout = timeout;
  }

  public Path root() {
    return root;
  }

  /** Starts a scan. What the last one did not ask for is forgotten. */
  public HostView view() {
    entries.values().removeIf(entry -> !entry.asked);
    entries.values().forEach(entry -> entry.asked = false);
    HostView view = new HostView(this, files);
    // The kernel announces a removal before it is done, so it takes two scans under one count.
    String count = view.read(UEVENTS).orElse("");
    ueventsStill = !count.isEmpty() && count.equals(uevents);
    uevents = count;
    return view;
  }

  /** Whether a scan would read what the last one did. It reads only what no uevent announces. */
  public boolean isUnchanged() {
    return ueventsStill
        && entries.entrySet().stream()
            .filter(known -> known.getValue().asked && !known.getKey().isAnnounced())
            .allMatch(known -> {
              Optional<?> before = known.getValue().value;
              return refresh(known.getKey(), known.getValue()).isEmpty()
                  && known.getValue().value.equals(before);
            });
  }

  @SuppressWarnings("unchecked") // An entry holds what its own fact read.
  <T> Optional<T> read(HostRead<T> fact, Consumer<String> trouble) {
    Entry entry = entries.computeIfAbsent(fact, _ -> new Entry());
    if (!entry.asked && !(fact.isConstant() && entry.value.isPresent())) {
      refresh(fact, entry)
          .ifPresent(why ->
              trouble.accept(
                  "cannot read "
                      + fact.subject()
                      + " ("
                      + why
                      + "); "
                      + (entry.value.isPresent()
                          ? "using what was last read"
                          : "it is left out until it can be read")));
    }
    entry.asked = true;
    return (Optional<T>) entry.value;
  }

  private Optional<String> refresh(HostRead<?> fact, Entry entry) {
    Optional<String> blocked = Optional.of("the read blocks");
    if (entry.stuck != null && !entry.stuck.isDone()) {
      // A second try may get through once the file is replaced, but stuck tries must leave workers
      // over.
      if (!Durations.elapsed(entry.stuckSince, RETRY_STUCK, clock.instant())
          || ((ThreadPoolExecutor) workers).getActiveCount() >= MAX_WORKERS / 2) {
        return blocked;
      }
    }
    // A device that is always slow would otherwise never be seen.
    if (entry.stuck != null && entry.stuck.state() == Future.State.SUCCESS) {
      entry.value = Optional.of(entry.stuck.resultNow());
    }
    entry.stuck = null;
    Future<?> read;
    try {
      read = workers.submit(() -> fact.read(files));
    } catch (RejectedExecutionException e) {
      return Optional.of("too many other reads are blocked");
    }
    try {
      entry.value = Optional.of(read.get(timeout.toNanos(), TimeUnit.NANOSECONDS));
      return Optional.empty();
    } catch (ExecutionException e) {
      return Optional.of(Text.cause(e));
    } catch (TimeoutException e) {
      entry.stuck = read;
      entry.stuckSince = clock.instant();
      return blocked;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.of("interrupted");
    }
  }

  @Override
  public void close() {
    workers.shutdownNow();
  }

  /** What the last scan needed and could not read, because the read has not returned. */
  public List<String> blockedReads() {
    return entries.entrySet().stream()
        .filter(known ->
            known.getValue().asked
                && known.getValue().stuck != null
                && !known.getValue().stuck.isDone())
        .map(known -> known.getKey().subject())
        .sorted()
        .toList();
  }
}
