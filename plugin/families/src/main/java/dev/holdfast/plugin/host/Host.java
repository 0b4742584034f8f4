package dev.holdfast.plugin.host;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.host.HostRead.Changes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs each {@link HostRead} on a bounded pool of workers, and caches its result. A read that fails
 * or blocks returns its last value, so one faulty device never empties a pool. Only the inventory's
 * thread may call it.
 */
public final class Host implements AutoCloseable {
  private static final int MAX_WORKERS = 16;
  private static final Duration RETRY_BLOCKED = Duration.ofSeconds(30);

  /** Counts devices added, removed, bound and renamed. Empty if /sys is not mounted. */
  private static final HostRead<String, String> UEVENT_COUNT =
      HostRead.polled(
          _ -> "the kernel's count of device events",
          (files, _) -> files.textIfReadable("/sys/kernel/uevent_seqnum").orElse(""));

  record Read<I, T>(HostRead<I, T> kind, I input) {
    T run(HostFiles files) throws IOException {
      return kind.reader().read(files, input);
    }

    String subject() {
      return kind.subject().apply(input);
    }
  }

  private record Computed(Object input, Object result) {}

  private static final class Entry {
    Optional<?> value = Optional.empty();
    @Nullable Future<?> timedOut;
    Instant timedOutAt = Instant.MIN;
    boolean used;

    boolean isBlocked() {
      return timedOut != null && !timedOut.isDone();
    }
  }

  private final HostFiles files;
  private final InstantSource clock;
  private final Duration timeout;
  private final Map<Read<?, ?>, Entry> entries = new HashMap<>();
  private final ThreadPoolExecutor workers =
      new ThreadPoolExecutor(
          0,
          MAX_WORKERS,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          Thread.ofPlatform().name("host-read").daemon().factory());

  // The results of HostView.cached in this scan, and those left from the one before.
  private Map<Object, Computed> computed = new HashMap<>();
  private Map<Object, Computed> computedBefore = new HashMap<>();
  private String uevents = "";
  private boolean ueventsUnchanged;

  /** {@code timeout} is how long one read may take. */
  public Host(Path root, InstantSource clock, Duration timeout) {
    this(new HostFiles(root), clock, timeout);
  }

  public Host(HostFiles files, InstantSource clock, Duration timeout) {
    this.files = files;
    this.clock = clock;
    this.timeout = timeout;
  }

  public HostFiles files() {
    return files;
  }

  /** Starts a scan. Whatever the last scan did not use is dropped from the cache. */
  public HostView startScan() {
    entries.values().removeIf(entry -> !entry.used);
    entries.values().forEach(entry -> entry.used = false);
    computedBefore = computed;
    computed = new HashMap<>();
    HostView view = new HostView(this, files);
    // The kernel sends the uevent before a removal is done, so two scans must see the same count.
    String count = view.read(UEVENT_COUNT).orElse("");
    ueventsUnchanged = !count.isEmpty() && count.equals(uevents);
    uevents = count;
    return view;
  }

  /**
   * Repeats the reads that no uevent covers, and returns whether nothing has changed. They run on
   * one worker, since each change of thread costs more than a read. If one fails or blocks, the
   * scan that follows finds out which.
   */
  public boolean pollUnchanged() {
    if (!ueventsUnchanged) {
      return false;
    }
    List<Callable<Boolean>> checks = new ArrayList<>();
    entries.forEach((read, entry) -> {
      if (entry.used && read.kind().changes() == Changes.ANY_TIME) {
        Optional<?> before = entry.value;
        checks.add(() -> Optional.of(read.run(files)).equals(before));
      }
    });
    try {
      return workers.submit(() -> allHold(checks)).get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException | TimeoutException | RejectedExecutionException e) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private static boolean allHold(List<Callable<Boolean>> checks) throws Exception {
    for (Callable<Boolean> check : checks) {
      if (!check.call()) {
        return false;
      }
    }
    return true;
  }

  @SuppressWarnings("unchecked") // An entry holds the result of its own read.
  <T> Optional<T> read(Read<?, T> read, Consumer<String> onFailure) {
    Entry entry = entries.computeIfAbsent(read, _ -> new Entry());
    if (!entry.used && !(read.kind().changes() == Changes.NEVER && entry.value.isPresent())) {
      Optional<String> failure = refresh(read, entry);
      String effect =
          entry.value.isPresent()
              ? "using what was last read"
              : "it is left out until it can be read";
      failure.ifPresent(
          why -> onFailure.accept("cannot read " + read.subject() + " (" + why + "); " + effect));
    }
    entry.used = true;
    return (Optional<T>) entry.value;
  }

  @SuppressWarnings("unchecked") // A key is always used with the same function.
  <I, T> T cached(Object key, I input, Function<I, T> compute) {
    Computed known = computed.computeIfAbsent(key, computedBefore::remove);
    if (known == null || !known.input().equals(input)) {
      known = new Computed(input, compute.apply(input));
      computed.put(key, known);
    }
    return (T) known.result();
  }

  /** Reads into the entry, or returns why it could not. */
  private Optional<String> refresh(Read<?, ?> read, Entry entry) {
    Optional<String> blocked = Optional.of("the read blocks");
    // A retry may succeed once the file is replaced, but blocked reads must not take every worker.
    if (entry.isBlocked()
        && (!Durations.elapsed(entry.timedOutAt, RETRY_BLOCKED, clock.instant())
            || workers.getActiveCount() >= MAX_WORKERS / 2)) {
      return blocked;
    }
    // A device that is always slow would otherwise never be found.
    if (entry.timedOut != null && entry.timedOut.state() == Future.State.SUCCESS) {
      entry.value = Optional.of(entry.timedOut.resultNow());
    }
    entry.timedOut = null;
    Future<?> future;
    try {
      future = workers.submit(() -> read.run(files));
    } catch (RejectedExecutionException e) {
      return Optional.of("too many other reads are blocked");
    }
    try {
      entry.value = Optional.of(future.get(timeout.toNanos(), TimeUnit.NANOSECONDS));
      return Optional.empty();
    } catch (ExecutionException e) {
      return Optional.of(Text.cause(e));
    } catch (TimeoutException e) {
      entry.timedOut = future;
      entry.timedOutAt = clock.instant();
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

  /** The subjects of the reads that the last scan needed and that have not returned. */
  public List<String> blockedReads() {
    return entries.entrySet().stream()
        .filter(known -> known.getValue().used && known.getValue().isBlocked())
        .map(known -> known.getKey().subject())
        .sorted()
        .toList();
  }
}
