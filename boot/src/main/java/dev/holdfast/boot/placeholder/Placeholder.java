package dev.holdfast.boot.placeholder;

import dev.holdfast.boot.plan.Listing;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.Registrar;
import dev.holdfast.plugin.core.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.core.deviceplugin.ResourceState;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.plugin.core.deviceplugin.Sockets;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.core.model.StartCheck;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one resource listed until its plugin has taken over, and lets none of its containers start.
 * It does no I/O of its own, and runs on the event loop.
 */
public final class Placeholder {
  /** Registers another vendor's socket on that plugin's behalf. */
  public interface Vendors {
    /** {@code done} hears on the event loop whether the kubelet has accepted it. */
    void register(String resource, Path socket, Consumer<Boolean> done);
  }

  /**
   * What all placeholders share.
   *
   * @param timeout runs from when the kubelet has admitted its pods, since no plugin can start
   *     before that
   */
  public record Node(
      Sockets sockets,
      Allocations allocations,
      Vendors vendors,
      Scheduler loop,
      Duration timeout) {}

  private static final Logger LOG = LoggerFactory.getLogger(Placeholder.class);

  /** The kubelet's clean-up after our stream would hit a registration made at once. */
  private static final Duration PAUSE = Duration.ofMillis(100);

  /** A plugin makes its socket up to this long before it registers. */
  private static final Duration SELF_REGISTRATION = Duration.ofSeconds(5);

  /** Leaves the kubelet time to store our own list. */
  private static final Duration OTHER_LIST_GRACE = Duration.ofSeconds(10);

  /** The kubelet tries to start a waiting container about every 15 s. */
  private static final Duration START_INTERVAL = Duration.ofMinutes(1);

  private final Node node;
  private final Listing listing;
  private final Registrar registrar;
  private final CompletableFuture<State> outcome = new CompletableFuture<>();
  private Seen seen = Seen.NOTHING;
  private Optional<Instant> admittedAt = Optional.empty();
  private Optional<Instant> otherListSince = Optional.empty();
  private boolean leaving;
  private volatile Optional<Instant> lastRefusal = Optional.empty();

  /** Any thread may call this. */
  public Placeholder(Node node, Listing listing) {
    this.node = node;
    this.listing = listing;
    PublishedPool pool =
        new PublishedPool(
            Pool.of(listing.name(), listing.devices(), listing.allocator(), List.of()),
            "",
            false,
            new StartCheck(_ -> refuseStart(), List.of(), StartCheck.Boot.LISTS, 0));
    registrar =
        new Registrar(
            listing.name(),
            node.sockets().opener(ResourceState.fixed(pool, node.loop()), node.allocations()),
            node.loop(),
            () -> {});
  }

  /** Completes once its streams have ended. Any thread may call this. */
  public CompletableFuture<State> outcome() {
    return outcome;
  }

  public void start() {
    registrar.setMode(leaving ? RegistrationMode.YIELD : RegistrationMode.SERVE);
  }

  /** The kubelet may have made its socket. */
  public void wake() {
    registrar.wake();
  }

  /** Holdfast's plugin has registered the resource. */
  public void release() {
    leave(State.HANDED_OVER, /* behindDecoy= */ true);
  }

  public void stop() {
    giveUp(State.STOPPED);
  }

  public void update(Seen next) {
    Instant now = node.loop().instant();
    seen = next;
    if (admittedAt.isEmpty() && (seen.kubeletHasPods() || lastRefusal.isPresent())) {
      admittedAt = Optional.of(now);
    }
    otherListSince =
        registrar.isStreaming() && seen.otherList()
            ? otherListSince.or(() -> Optional.of(now))
            : Optional.empty();
    if (hasLasted(seen.plugin().map(PluginSocket::since), SELF_REGISTRATION)) {
      handOver(seen.plugin().orElseThrow());
    } else if (seen.plugin().isEmpty() && hasLasted(otherListSince, OTHER_LIST_GRACE)) {
      leave(State.UNCONFIRMED, /* behindDecoy= */ true);
    } else if (hasLasted(admittedAt, node.timeout())) {
      giveUp(State.TIMED_OUT);
    } else if (registrar.isStreaming() && seen.leftTheConfig()) {
      giveUp(State.REMOVED);
    }
  }

  /** The wait is over, although a plugin may just have come. */
  private void giveUp(State why) {
    if (seen.plugin().isPresent()) {
      handOver(seen.plugin().get());
    } else if (otherListSince.isPresent()) {
      leave(State.UNCONFIRMED, /* behindDecoy= */ true);
    } else {
      // Without a decoy the kubelet counts 0, and no pod is bound for devices that nobody serves.
      boolean stillCalled = lastRefusal.isPresent() && !hasLasted(lastRefusal, START_INTERVAL);
      leave(why, listing.othersMayListTheSame() && seen.anyPluginListens() && !stillCalled);
    }
  }

  private void leave(State state, boolean behindDecoy) {
    if (leaving) {
      return;
    }
    leaving = true;
    if (behindDecoy) {
      registrar.yieldBehindDecoy(_ -> end(state));
    } else {
      end(state);
    }
  }

  /** After our decoy the kubelet would miss the plugin's next loss, unless that registers again. */
  private void handOver(PluginSocket plugin) {
    if (leaving) {
      return;
    }
    leaving = true;
    registrar.yieldBehindDecoy(decoyed -> {
      // Up to 1.24 our stream ends last instead, since only the newest one's end counts as a loss.
      if (decoyed || !registrar.isStreaming()) {
        registrar.close();
      }
      Consumer<Boolean> done = accepted -> end(accepted ? State.HANDED_OVER : State.UNCONFIRMED);
      node.loop()
          .after(PAUSE, () -> node.vendors().register(listing.resource(), plugin.path(), done));
    });
  }

  private void end(State state) {
    registrar.close();
    LOG.info("{}: {}", listing.name(), state.describe());
    outcome.complete(state);
  }

  private boolean hasLasted(Optional<Instant> since, Duration length) {
    return since
        .filter(start -> Durations.elapsed(start, length, node.loop().instant()))
        .isPresent();
  }

  /** That fails only one start of a container, where a failed admission is final. */
  private void refuseStart() throws IOException {
    lastRefusal = Optional.of(node.loop().instant());
    throw new IOException(
        "holdfast-boot is waiting for the plugin of "
            + listing.name()
            + " after a reboot; the container will start once that has registered");
  }
}
