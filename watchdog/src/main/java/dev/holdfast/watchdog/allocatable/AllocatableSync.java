package dev.holdfast.watchdog.allocatable;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.watchdog.kube.NodeAllocatable;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.PodResourcesPoll;
import dev.holdfast.watchdog.observe.SocketMatches;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Polls the kubelet and writes what {@link SyncRule} says, on a thread of its own, so that neither
 * a slow pass of the loop nor the API server delays the other.
 */
public final class AllocatableSync implements AutoCloseable {
  /** The kubelet gives no notice of a lost stream. */
  public static final Duration POLL = Duration.ofMillis(200);

  // A reply of this size costs the kubelet about 6 ms. Larger ones are asked for less often.
  private static final int CHEAP_BYTES = 175_000;
  private static final int MAX_SCALE = 25;
  // After a sign of change, such as a plugin's exit, the kubelet needs a moment to take it in.
  private static final Duration FOLLOW_UP = Duration.ofMillis(50);
  // The default time that a deleted pod has to stop.
  private static final Duration MAX_HOLD = Duration.ofSeconds(30);
  private static final Duration WRITE_DEADLINE = Duration.ofSeconds(2);

  private record Scope(Set<String> guarded, Set<String> frozen) {}

  private final PodResourcesPoll kubelet;
  private final Path pluginDir;
  private final Supplier<Optional<NodeView>> node;
  private final NodeAllocatable writer;
  private final InstantSource clock;
  private final SyncRule rule = new SyncRule();
  private final Wakeup wakeup = new Wakeup();
  private final Map<String, Instant> restarting = new ConcurrentHashMap<>();
  private final Queue<CompletableFuture<Void>> awaitingPass = new ConcurrentLinkedQueue<>();
  private final Thread thread =
      Thread.ofPlatform().name("allocatable").daemon().unstarted(this::run);
  private volatile Scope scope = new Scope(Set.of(), Set.of());
  private boolean podServes = true;

  /** It uses {@code kubelet} from its own thread, and closes it. */
  public AllocatableSync(
      PodResourcesPoll kubelet,
      Path pluginDir,
      Supplier<Optional<NodeView>> node,
      NodeAllocatable writer,
      InstantSource clock) {
    this.kubelet = kubelet;
    this.pluginDir = pluginDir;
    this.node = node;
    this.writer = writer;
    this.clock = clock;
  }

  public void start() {
    thread.start();
  }

  /** Any thread may call this when the kubelet's counts may have changed. */
  public void wake() {
    wakeup.signal();
  }

  /**
   * The loop calls this after each pass, with the resources of its own plugin and those of others.
   */
  public void update(Observation observed, Set<String> own, Set<String> others) {
    // A plugin that does not answer has the role that it had last.
    podServes = observed.status().isPresent() ? observed.actsForNode() : podServes;
    Set<String> guarded =
        Stream.concat(own.stream(), others.stream())
            .filter(name -> podServes && !DraView.isDriver(name))
            .collect(Collectors.toSet());
    Set<String> frozen =
        guarded.stream()
            .filter(name ->
                own.contains(name)
                    ? observed.plugin() instanceof PluginView.Unresponsive
                    : observed
                        .thirdParty()
                        .sockets(name)
                        .flatMap(SocketMatches::unresponsiveSince)
                        .isPresent())
            .collect(Collectors.toSet());
    Scope next = new Scope(guarded, frozen);
    if (!next.equals(scope)) {
      scope = next;
      wake();
    }
  }

  /**
   * Shows 0 until the kubelet has lost these resources. It returns once that is written, or has
   * failed.
   */
  public void beforeRestart(Set<String> resources) {
    resources.forEach(name -> restarting.put(name, clock.instant()));
    awaitPass();
  }

  public void cancelRestart(Set<String> resources) {
    restarting.keySet().removeAll(resources);
    wake();
  }

  /** The pod's plugin is stopped at the same moment, and its end is worth a last write. */
  @Override
  public void close() {
    LockSupport.parkNanos(POLL.multipliedBy(2).toNanos());
    awaitPass();
    thread.interrupt();
  }

  private void awaitPass() {
    CompletableFuture<Void> pass = new CompletableFuture<>();
    awaitingPass.add(pass);
    wake();
    pass.completeOnTimeout(null, WRITE_DEADLINE.toMillis(), TimeUnit.MILLISECONDS).join();
  }

  private void run() {
    Optional<String> checkpoint = Optional.empty();
    int followUps = 0;
    int skipped = 0;
    try (kubelet) {
      while (true) {
        boolean woken = wakeup.await(followUps == 2 ? FOLLOW_UP : POLL);
        // Each list that the kubelet takes rewrites its checkpoint.
        Optional<String> written = Directories.identity(pluginDir.resolve(Checkpoint.FILE));
        int scale = Math.clamp(Math.ceilDiv(kubelet.lastBytes(), CHEAP_BYTES), 1, MAX_SCALE);
        if (woken || followUps > 0 || !written.equals(checkpoint) || ++skipped >= scale) {
          checkpoint = written;
          skipped = 0;
          followUps = woken ? 2 : Math.max(0, followUps - 1);
          sync();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void sync() {
    List<CompletableFuture<Void>> waiting =
        Stream.generate(awaitingPass::poll).takeWhile(Objects::nonNull).toList();
    Scope now = scope;
    Optional<Map<String, Integer>> listed = kubelet.healthyCounts(clock.instant());
    restarting
        .entrySet()
        .removeIf(hold ->
            Durations.elapsed(hold.getValue(), MAX_HOLD, clock.instant())
                || listed.filter(counts -> !counts.containsKey(hold.getKey())).isPresent());
    Set<String> atZero = new HashSet<>(restarting.keySet());
    atZero.addAll(now.frozen());
    node.get()
        .filter(NodeView::isCurrent)
        .ifPresent(view -> {
          Map<String, Integer> writes =
              rule.next(now.guarded(), listed, atZero, view.allocatable(), clock.instant());
          if (!writes.isEmpty() && writer.write(writes)) {
            rule.wrote(writes, clock.instant());
          }
        });
    waiting.forEach(pass -> pass.complete(null));
  }
}
