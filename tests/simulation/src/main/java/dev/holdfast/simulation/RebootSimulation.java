package dev.holdfast.simulation;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.allocatable.AllocatableSync;
import dev.holdfast.watchdog.allocatable.SyncRule;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reboots and crashes, with holdfast-boot and WATCHDOG_SYNC_ALLOCATABLE on. */
public final class RebootSimulation {
  private static final Duration ADMISSION = Duration.ofMillis(900);
  private static final Duration IN_STEP = Duration.ofMillis(500);
  private static final Duration CONTAINER_START = Duration.ofMillis(100);
  private static final Duration TICK = Duration.ofMillis(10);
  private static final Duration CALM = Duration.ofSeconds(30);

  private final RebootNode node;

  /** Without it, only the kubelet restarts, and that must cause no gap. */
  private final boolean crashes;

  private SyncRule rule = new SyncRule();
  private int allocatable = RebootNode.ALL.size();
  // Whether this watchdog has seen the kubelet list the resource.
  private boolean synced;
  private int writes;
  private int listedInRun = -1;
  private int lastCount = -1;
  private Instant countSince;

  private RebootSimulation(RebootNode node) {
    this.node = node;
    crashes = node.random.nextBoolean();
    countSince = node.time.instant();
  }

  /** Throws if a rule is broken. */
  public static void run(long seed, Flaw flaw) {
    new RebootSimulation(new RebootNode(seed, flaw)).run();
  }

  private void run() {
    report();
    sync();
    if (node.removed) {
      node.startKubelet();
      pass(ADMISSION);
      node.require(count() == 0, "the pool of a removed installation was listed");
      return;
    }
    if (node.random.nextInt(10) == 0) {
      startWithALateApiServer();
    } else {
      node.inFault(
          node.span(),
          () -> {
            startKubelet();
            node.inFault(ADMISSION.plus(node.span()), node::startPlugin);
          });
    }
    for (int left = node.random.nextInt(6); left > 0; left--) {
      pass(node.span());
      inject();
    }
    while (node.faultSteps > 0) {
      pass(TICK);
    }
    pass(CALM);
    node.require(!node.boot.isRunning(), "holdfast-boot has not exited");
    node.require(node.isServed(), "the plugin does not serve");
    int before = writes;
    pass(CALM);
    node.require(writes == before, "the Node was written at rest");
    node.killPlugin();
    node.time.advance(Duration.ofSeconds(1));
    node.require(count() == 0, "the kubelet missed a later loss");
  }

  private void inject() {
    int fault = crashes ? node.random.nextInt(5) : 0;
    if (fault == 0 && node.kubelet.isUp()) {
      node.trace("the kubelet stops");
      node.kubelet.stop();
      node.inFault(node.span(), this::startKubelet);
    } else if (fault == 1 && node.plugin.isAlive()) {
      node.killPlugin();
      node.inFault(CONTAINER_START.plus(node.span()), node::startPlugin);
    } else if (fault == 2 && node.own) {
      // Another vendor's plugin would need WATCHDOG_RECONNECT after this.
      node.trace("holdfast-boot is killed");
      node.boot.kill();
    } else if (fault == 3) {
      node.trace("the stream of holdfast-boot is cut");
      node.boot.cutStream();
    } else if (fault == 4 && count() > 0 && allocatable == count()) {
      node.trace("the watchdog is killed while it holds the count at 0");
      allocatable = 0;
      countSince = node.time.instant();
      rule = new SyncRule();
      synced = false;
    }
  }

  private void startKubelet() {
    node.startKubelet();
    node.kubelet.later(ADMISSION, () -> admit(/* mayFail= */ crashes));
  }

  /** As after a site's power cut. No pod is admitted, and no plugin starts, until it is back. */
  private void startWithALateApiServer() {
    node.startKubelet();
    node.time.advance(SimBoot.TIMEOUT.plus(node.span()));
    node.trace("the API server is back");
    admit(/* mayFail= */ false);
    node.inFault(node.span(), node::startPlugin);
  }

  /** A pod that was bound during the reboot can have any device of Holdfast's pool. */
  private void admit(boolean mayFail) {
    node.kubeletHasPods = true;
    node.require(
        mayFail || node.resource().healthy().containsAll(node.own ? RebootNode.ALL : node.held),
        "a pod was refused admission");
  }

  private void pass(Duration duration) {
    Instant end = node.time.instant().plus(duration);
    while (node.time.instant().isBefore(end)) {
      node.time.advance(TICK);
      int count = sample();
      listedInRun = count > 0 ? node.kubelet.run() : listedInRun;
      node.require(
          crashes || count != 0 || listedInRun != node.kubelet.run(), "the handover left a gap");
      node.require(
          count < 0
              || !synced
              || allocatable == count
              || !Durations.elapsed(countSince, IN_STEP, node.time.instant()),
          "the Node trailed the kubelet");
    }
  }

  /** Returns -1 while the kubelet is down. */
  @CanIgnoreReturnValue
  private int sample() {
    int count = node.kubelet.isUp() ? count() : -1;
    countSince = count == lastCount ? countSince : node.time.instant();
    lastCount = count;
    return count;
  }

  private int count() {
    return node.resource().healthy().size();
  }

  private void report() {
    allocatable = node.kubelet.isUp() ? count() : allocatable;
    node.time.after(Duration.ofSeconds(10), this::report);
  }

  private void sync() {
    // The watchdog can see a change that lasts less than a tick.
    sample();
    String name = RebootNode.RESOURCE;
    Optional<Map<String, Integer>> listed =
        node.kubelet.isUp() ? Optional.of(Map.of(name, count())) : Optional.empty();
    synced |= listed.isPresent() && count() > 0;
    Map<String, Integer> next =
        rule.next(Set.of(name), listed, Set.of(), Map.of(name, allocatable), node.time.instant());
    if (!next.isEmpty() && node.flaw != Flaw.NO_SYNC) {
      writes++;
      allocatable = requireNonNull(next.get(name));
      node.require(allocatable <= count(), "more was written than the kubelet has");
      rule.wrote(next, node.time.instant());
    }
    node.time.after(AllocatableSync.POLL, this::sync);
  }
}
