package dev.holdfast.plugin.pinning;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PinningStatus;
import dev.holdfast.proto.control.PluginStatus;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Connects to the runtime whenever containers may need a repair, and reports what keeps pinning
 * from working. A pod that has handed over keeps its connection, and repairs nothing.
 */
public final class Pinner implements Preparer, PinRules.Listener {
  private static final Logger LOG = LoggerFactory.getLogger(Pinner.class);
  private static final Duration MIN_RECONNECT = Duration.ofMillis(20);
  // Containers start unpinned meanwhile, so it stays short.
  private static final Duration MAX_RECONNECT = Duration.ofMillis(500);
  private static final Duration MIN_RECHECK = Duration.ofMillis(500);
  private static final Duration MAX_RECHECK = Duration.ofMinutes(1);
  // CRI-O asks about a container before it creates it, and Synchronize has it only afterwards. So
  // one that began before this plugin was connected can show up much later.
  private static final List<Duration> LATE_CHECKS =
      List.of(Duration.ofSeconds(5), Duration.ofMinutes(1));
  private static final Duration IDLE = Duration.ofDays(1);
  // Another program that sets cpusets is seen only when a container starts, so the fault is
  // reported for this long afterwards.
  private static final Duration REPORT_OTHER_FOR = Duration.ofMinutes(10);

  /**
   * What decides how containers are pinned. Any change calls for a Synchronize. That includes a
   * change of owner, because the old pod may have pinned by other pools.
   */
  private record Desired(Optional<CpuLayout> layout, boolean serving, boolean ownsNode) {
    boolean isActive() {
      return serving && layout.isPresent();
    }
  }

  private record Sighting(String what, Instant at) {}

  private final Path socket;
  private final BooleanSupplier ownsNode;
  private final InstantSource clock;
  private final Runnable changed;
  private final PinRules rules;
  private final RuntimeConnections connections;
  private final Wakeup wakeup = new Wakeup();
  private final AtomicBoolean repairDue = new AtomicBoolean();
  private final FailureLog failures = new FailureLog(LOG);
  private final Thread thread = Thread.ofPlatform().name("pinning").daemon().unstarted(this::run);
  private volatile Desired desired = new Desired(Optional.empty(), false, false);
  private volatile Optional<String> connectionFault = Optional.empty();
  private volatile Optional<Sighting> other = Optional.empty();
  private volatile String pinnedLate = "";
  private boolean verified;
  private int attempts;
  private final Deque<Instant> lateChecks = new ArrayDeque<>();

  private Pinner(
      Path socket,
      Path pluginDir,
      BooleanSupplier ownsNode,
      InstantSource clock,
      Runnable changed) {
    this.socket = socket;
    this.ownsNode = ownsNode;
    this.clock = clock;
    this.changed = changed;
    rules = new PinRules(pluginDir, () -> desired.layout(), () -> desired.serving(), this);
    connections = new RuntimeConnections(socket, rules, clock, this::requestSynchronize);
  }

  /**
   * {@code ownsNode} is false while the pod before this one runs. {@code changed} runs on any
   * thread.
   */
  public static Preparer start(
      Path socket,
      Path pluginDir,
      BooleanSupplier ownsNode,
      InstantSource clock,
      Runnable changed) {
    Pinner pinner = new Pinner(socket, pluginDir, ownsNode, clock, changed);
    pinner.thread.start();
    return pinner;
  }

  @Override
  public Result prepare(Snapshot snapshot, boolean serving) {
    Desired next = new Desired(CpuLayout.of(snapshot), serving, ownsNode.getAsBoolean());
    if (!next.equals(desired)) {
      desired = next;
      requestSynchronize();
    }
    return Result.READY;
  }

  @Override
  public void describe(PluginStatus.Builder status) {
    Desired now = desired;
    if (!now.isActive()) {
      return;
    }
    status.setPinning(
        PinningStatus.newBuilder()
            .setConnected(connections.isConnected())
            .setPinnedLate(pinnedLate));
    connectionFault
        .or(() -> now.layout().flatMap(CpuLayout::fault))
        .or(() -> rules.lastRound().fault())
        .or(() ->
            other
                .filter(seen -> !Durations.elapsed(seen.at(), REPORT_OTHER_FOR, clock.instant()))
                .map(Sighting::what))
        .ifPresent(why -> status.addFaults(Preparer.fault(NodeFault.Kind.PINNING_FAILED, why)));
  }

  @Override
  public void requestSynchronize() {
    repairDue.set(true);
    wakeup.signal();
  }

  /** During an upgrade the other Holdfast pod pins by its own pools, which is no fault. */
  @Override
  public void pinnedByAnother(String what) {
    if (desired.serving() && desired.ownsNode()) {
      LOG.warn("{}", what);
      other = Optional.of(new Sighting(what, clock.instant()));
      requestSynchronize();
    }
  }

  @Override
  public void close() {
    thread.interrupt();
    connections.close();
  }

  private void run() {
    try (connections) {
      while (true) {
        wakeup.await(step());
      }
    } catch (InterruptedException e) {
      LOG.debug("Pinning has stopped");
    }
  }

  /** Returns how long to wait for the next step. */
  private Duration step() throws InterruptedException {
    verified &= !repairDue.getAndSet(false);
    verified &= !lateChecks.removeIf(due -> !due.isAfter(clock.instant()));
    if (desired.layout().isEmpty()) {
      connections.close();
    } else if (verified) {
      connections.closeChecker();
    }
    if (verified || !desired.isActive()) {
      return lateChecks.isEmpty() ? IDLE : Duration.between(clock.instant(), lateChecks.getFirst());
    }
    // This sleeps and does not wait on the wake-up. A runtime that drops each connection signals
    // the wake-up each time, which would defeat the back-off.
    Thread.sleep(
        attempts == 0 ? Duration.ZERO : Durations.backOff(MIN_RECONNECT, attempts, MAX_RECONNECT));
    attempts = Math.min(attempts + 1, Byte.MAX_VALUE);
    boolean wasConnected = connections.isConnected();
    try {
      verified = connections.synchronize() && rules.lastRound().fault().isEmpty();
      report(wasConnected);
    } catch (IOException e) {
      fail(Text.cause(e));
      return Duration.ZERO;
    }
    attempts = verified ? 0 : attempts;
    return wasConnected && !verified
        ? Durations.backOff(MIN_RECHECK, attempts - 1, MAX_RECHECK)
        : MIN_RECHECK;
  }

  private void report(boolean wasConnected) {
    List<String> late = rules.lastRound().pinnedLate();
    if (!late.isEmpty()) {
      pinnedLate = Text.some(late, 4);
    }
    if (wasConnected) {
      if (connectionFault.isPresent()) {
        attempts = 1;
      }
      connectionFault = Optional.empty();
      failures.recovered("The container runtime answers again");
    } else {
      // A new connection is reported as a fault until the next step finds it still open. Otherwise
      // a runtime that keeps closing it would never show.
      connectionFault =
          Optional.of(
              "the container runtime keeps closing the connection on "
                  + socket
                  + "; see its log, and the plugin's CPU limit");
      lateChecks.clear();
      LATE_CHECKS.forEach(delay -> lateChecks.add(clock.instant().plus(delay)));
      LOG.info("Pinning containers through {}", socket);
    }
    changed.run();
  }

  private void fail(String why) {
    String fault =
        "cannot register on "
            + socket
            + " ("
            + why
            + "); turn NRI on in the container runtime, and check the chart's cpuPinning.socketDir";
    failures.failed("New containers are not pinned: " + fault);
    if (!connectionFault.equals(Optional.of(fault))) {
      connectionFault = Optional.of(fault);
      changed.run();
    }
  }
}
