package dev.holdfast.watchdog.allocatable;

import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.common.vendor.SocketMatches;
import dev.holdfast.watchdog.kube.NodeAllocatable;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.PodResourcesPoll;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Asks the kubelet and writes what {@link SyncRule} says, on a thread of its own, so that neither a
 * slow pass of the loop nor the API server delays the other.
 *
 * <p>The control stream tells of each change to Holdfast's own pools, so for those it polls only
 * for a moment after such a sign.
 */
public final class AllocatableSync implements AutoCloseable {
  /**
   * The watchdog gets no sign when another vendor's plugin loses its stream and keeps running, so
   * it asks the kubelet this often.
   */
  public static final Duration POLL = Duration.ofMillis(400);

  // A reply of this size costs the kubelet about 6 ms. Larger ones are asked for less often.
  private static final int CHEAP_BYTES = 175_000;
  private static final int MAX_SCALE = 25;
  // After a sign of change, such as a plugin's exit, the kubelet needs a moment to take it in. The
  // pauses between these looks double, and add up to three seconds.
  private static final Duration FIRST_FOLLOW_UP = Duration.ofMillis(25);
  private static final int FOLLOW_UPS = 7;
  private static final Duration AT_REST = Duration.ofDays(1);
  // The default time that a deleted pod has to stop.
  private static final Duration MAX_HOLD = Duration.ofSeconds(30);
  private static final Duration WRITE_DEADLINE = Duration.ofSeconds(2);

  /**
   * {@code listed} and {@code shown} are the kubelet's and the Node's counts as the loop saw them.
   */
  private record Scope(
      Set<String> guarded,
      Set<String> frozen,
      boolean polls,
      Map<String, Integer> listed,
      Map<String, Integer> shown) {}

  private final PodResourcesPoll kubelet;
  private final Supplier<Optional<NodeView>> node;
  private final NodeAllocatable writer;
  private final InstantSource clock;
  private final SyncRule rule = new SyncRule();
  private final Wakeup wakeup = new Wakeup();
  private final Map<String, Instant> restarting = new ConcurrentHashMap<>();
  private final Thread thread =
      Thread.ofPlatform().name("allocatable").daemon().unstarted(this::run);
  private volatile Scope scope = new Scope(Set.of(), Set.of(), false, Map.of(), Map.of());

  /** It uses {@code kubelet} from its own thread, and closes it. */
  public AllocatableSync(
      PodResourcesPoll kubelet,
      Supplier<Optional<NodeView>> node,
      NodeAllocatable writer,
      InstantSource clock) {
    this.kubelet = kubelet;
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
    Set<String> guarded =
        Stream.concat(own.stream(), others.stream())
            .filter(name -> !DraView.isDriver(name))
            .collect(Collectors.toSet());
    Set<String> frozen =
        guarded.stream()
            .filter(name ->
                own.contains(name)
                    ? observed.plugin() instanceof PluginView.Unresponsive
                        && !observed.isPluginRunnable()
                    : isVendorFrozen(observed, name))
            .collect(Collectors.toSet());
    Map<String, Integer> listed = new HashMap<>();
    Map<String, Integer> shown = new HashMap<>();
    for (String name : guarded) {
      observed.kubeletCount(name).ifPresent(count -> listed.put(name, count));
      observed.nodeCount(name).ifPresent(count -> shown.put(name, count));
    }
    Scope next = new Scope(guarded, frozen, !own.containsAll(guarded), listed, shown);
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
    wakeup.signalAndWait(WRITE_DEADLINE);
  }

  public void cancelRestart(Set<String> resources) {
    restarting.keySet().removeAll(resources);
    wake();
  }

  /** The pod's plugin is stopped at the same moment, and its end is worth a last write. */
  @Override
  public void close() {
    LockSupport.parkNanos(POLL.toNanos());
    wakeup.signalAndWait(WRITE_DEADLINE);
    thread.interrupt();
  }

  private static boolean isVendorFrozen(Observation observed, String resource) {
    int listed = observed.kubeletCount(resource).orElse(0);
    Optional<SocketMatches> sockets = observed.thirdParty().sockets(resource);
    return sockets.flatMap(SocketMatches::unresponsiveSince).isPresent()
        || sockets.flatMap(each -> each.likelyFrozen(listed)).isPresent();
  }

  private void run() {
    int followUps = FOLLOW_UPS;
    boolean unsettled = false;
    try (kubelet) {
      while (true) {
        int scale = Math.clamp(Math.ceilDiv(kubelet.lastBytes(), CHEAP_BYTES), 1, MAX_SCALE);
        Duration poll = scope.polls() || unsettled ? POLL.multipliedBy(scale) : AT_REST;
        Duration wait =
            followUps < FOLLOW_UPS
                ? Durations.backOff(FIRST_FOLLOW_UP.multipliedBy(scale), followUps, poll)
                : poll;
        followUps = wakeup.await(wait) ? 0 : Math.min(followUps + 1, FOLLOW_UPS);
        unsettled = wakeup.iterate(this::sync);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns whether a hold or a write is still open. */
  private boolean sync() {
    Scope now = scope;
    Optional<Map<String, Integer>> listed =
        now.guarded().isEmpty() ? Optional.empty() : kubelet.healthyCounts();
    rule.noteListed(now.listed());
    restarting
        .entrySet()
        .removeIf(hold ->
            Durations.elapsed(hold.getValue(), MAX_HOLD, clock.instant())
                || listed.filter(counts -> !counts.containsKey(hold.getKey())).isPresent());
    Set<String> atZero = new HashSet<>(restarting.keySet());
    atZero.addAll(now.frozen());
    Map<String, Integer> writes =
        node.get()
            .filter(NodeView::isCurrent)
            .map(view ->
                rule.next(now.guarded(), listed, atZero, view.allocatable(), clock.instant()))
            .orElse(Map.of());
    if (!writes.isEmpty() && writer.write(writes)) {
      rule.wrote(writes, clock.instant());
    }
    return !atZero.isEmpty() || !writes.isEmpty();
  }
}
