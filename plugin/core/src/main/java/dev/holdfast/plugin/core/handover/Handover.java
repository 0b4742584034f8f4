package dev.holdfast.plugin.core.handover;

import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.deviceplugin.Registrar;
import dev.holdfast.plugin.core.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.plugin.core.deviceplugin.Worker;
import dev.holdfast.proto.control.Role;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides this pod's role during an upgrade from the node's locks. It is a state machine on the
 * event loop, and leaves the locks' I/O to a worker.
 */
public final class Handover {
  /** Applies a role to the resources. */
  public interface Serving {
    /** Prepares the node for this pod's pools, then runs {@code then} on the event loop. */
    void prepare(Runnable then);

    void setMode(RegistrationMode mode);

    /** Ends every stream. */
    void disconnect();

    /**
     * Whether the config says what to serve, and this pod would serve it no worse than the old one.
     */
    boolean isUsable();

    /** Whether every resource is registered as the mode demands. */
    boolean isSettled();

    /** Whether this pod's watchdog is there. Without it the pod would never turn Ready. */
    boolean isWatched();
  }

  /** What the handover is doing, whatever the pod's role. */
  private enum Activity {
    /** Each poll of the locks can change the role. */
    POLLING,
    /** It waits for the successor's lock or for the node to be prepared, and ignores polls. */
    CHANGING_ROLE,
    /** The process is ending. */
    STOPPED
  }

  private static final Logger LOG = LoggerFactory.getLogger(Handover.class);
  // How long a successor may be unable to finish before it lets the old pod serve again.
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  // After a longer gap between two polls, the process has stood still and has had no chance to
  // finish.
  private static final Duration MAX_STEP = Duration.ofSeconds(1);
  // A fallback: a successor's first socket makes the owner poll at once.
  private static final Duration OWNER_POLL = Duration.ofSeconds(10);
  private static final Duration HANDOVER_POLL = Duration.ofMillis(20);

  private final NodeLocks locks;
  private final Worker worker;
  private final Serving serving;
  private final Scheduler scheduler;
  private final boolean gapless;
  private final Runnable changed;
  private Role role = Role.ROLE_STANDBY;
  private String knownSuccession = "";
  private Instant lastPoll = Instant.MIN;
  private Duration unfinishedFor = Duration.ZERO;
  private Instant notBefore = Instant.MIN;
  private Runnable cancelTimer = () -> {};
  private Activity activity = Activity.POLLING;
  private boolean hasBeenReady;

  /** Without {@code gapless}, a new pod serves nothing until the old one has gone. */
  public Handover(
      NodeLocks locks,
      Worker worker,
      Serving serving,
      Scheduler scheduler,
      boolean gapless,
      Runnable changed) {
    this.locks = locks;
    this.worker = worker;
    this.serving = serving;
    this.scheduler = scheduler;
    this.gapless = gapless;
    this.changed = changed;
  }

  /** Starts from the first poll. If that made this pod the owner, the caller prepares the node. */
  public void start(NodeLocks.State first) {
    scheduler.checkOnLoop();
    if (first.isOwner()) {
      own(first);
    } else {
      LOG.info(
          "Another Holdfast pod serves this node; {}",
          gapless ? "taking over from it" : "waiting for it to go");
    }
    update(first);
  }

  public void stop() {
    scheduler.checkOnLoop();
    activity = Activity.STOPPED;
    cancelTimer.run();
  }

  /**
   * Polls the locks, updates the role, and then runs {@code next} on the event loop. Whatever may
   * start a registration goes through this, so that an old pod does not register over a successor
   * that it has not noticed. Any thread may call it.
   */
  public void pollThen(Runnable next) {
    worker.call(
        locks::poll,
        state -> {
          update(state);
          next.run();
        });
  }

  /**
   * Readiness is never taken back, because the DaemonSet controller deletes an old pod that is not
   * Ready.
   */
  public void updateReadiness() {
    scheduler.checkOnLoop();
    hasBeenReady |=
        activity == Activity.POLLING
            && switch (role) {
              case ROLE_OWNER, ROLE_SUCCESSOR -> serving.isSettled();
              case ROLE_STANDBY -> !gapless && serving.isUsable();
              // This can be the newer pod, if the older one's plugin was down when it started.
              case ROLE_YIELDING -> serving.isUsable();
              case ROLE_UNSPECIFIED, UNRECOGNIZED -> false;
            };
  }

  public boolean isReady() {
    scheduler.checkOnLoop();
    return hasBeenReady;
  }

  public Role role() {
    scheduler.checkOnLoop();
    return role;
  }

  private void update(NodeLocks.State state) {
    scheduler.checkOnLoop();
    if (activity == Activity.STOPPED) {
      return;
    }
    if (activity == Activity.POLLING) {
      switch (role) {
        case ROLE_OWNER, ROLE_YIELDING -> updateAsOwner(state);
        case ROLE_SUCCESSOR -> updateAsSuccessor(state);
        case ROLE_STANDBY, ROLE_UNSPECIFIED, UNRECOGNIZED -> updateAsStandby(state);
      }
    }
    // Set only once a poll has returned, so that timers do not pile up behind a stalled lock file.
    cancelTimer.run();
    cancelTimer =
        scheduler.after(
            role == Role.ROLE_OWNER ? OWNER_POLL : HANDOVER_POLL, () -> pollThen(() -> {}));
  }

  private void updateAsOwner(NodeLocks.State state) {
    if (role == Role.ROLE_OWNER
        && (state.hasSuccessor() || !state.succession().equals(knownSuccession))) {
      become(Role.ROLE_YIELDING, "A new pod is taking over; this one keeps still");
      serving.setMode(RegistrationMode.YIELD);
    }
    knownSuccession = state.succession();
    if (role == Role.ROLE_YIELDING && !state.hasSuccessor()) {
      // The kubelet may still list every device while it sends Allocate to the successor that has
      // gone, so this pod must register again.
      become(Role.ROLE_OWNER, "The new pod has gone; this one serves again");
      prepareThenServe(RegistrationMode.SERVE);
    }
  }

  private void updateAsSuccessor(NodeLocks.State state) {
    Instant now = scheduler.instant();
    unfinishedFor = unfinishedFor.plus(Durations.min(Duration.between(lastPoll, now), MAX_STEP));
    lastPoll = now;
    if (state.isOwner()) {
      LOG.info("The old pod has gone; this one owns the node");
      own(state);
    } else if (serving.isSettled() && serving.isWatched()) {
      unfinishedFor = Duration.ZERO;
    } else if (unfinishedFor.compareTo(TIMEOUT) >= 0) {
      become(
          Role.ROLE_STANDBY,
          "The handover cannot finish; leaving the node to the old pod, and trying again later");
      // If only the watchdog was missing, the next one must not spend its time on this pause.
      notBefore = serving.isSettled() ? now : now.plus(TIMEOUT);
      serving.disconnect();
      worker.thread().execute(locks::stopSucceeding);
    }
  }

  private void updateAsStandby(NodeLocks.State state) {
    if (state.isOwner()) {
      knownSuccession = state.succession();
      become(Role.ROLE_OWNER, "The old pod has gone; this one owns the node");
      // This waits before it registers, because the kubelet's clean-up after the old pod would
      // remove a registration that was made at once.
      prepareThenServe(RegistrationMode.SERVE);
    } else if (gapless
        && !scheduler.instant().isBefore(notBefore)
        && serving.isUsable()
        && serving.isWatched()) {
      activity = Activity.CHANGING_ROLE;
      worker.call(locks::trySucceed, this::succeedIfLocked);
    }
  }

  private void succeedIfLocked(boolean locked) {
    if (resumePolling() && locked) {
      lastPoll = scheduler.instant();
      unfinishedFor = Duration.ZERO;
      become(Role.ROLE_SUCCESSOR, "Registering beside the old pod");
      prepareThenServe(RegistrationMode.SERVE_WITH_DECOY);
    }
  }

  private void own(NodeLocks.State state) {
    knownSuccession = state.succession();
    role = Role.ROLE_OWNER;
    serving.setMode(RegistrationMode.SERVE);
    changed.run();
  }

  private void prepareThenServe(RegistrationMode mode) {
    activity = Activity.CHANGING_ROLE;
    Runnable serve =
        () -> {
          if (resumePolling()) {
            serving.setMode(mode);
            changed.run();
          }
        };
    serving.prepare(() -> scheduler.after(Registrar.PAUSE, serve));
  }

  /** Returns false if the handover has stopped meanwhile. */
  private boolean resumePolling() {
    if (activity == Activity.CHANGING_ROLE) {
      activity = Activity.POLLING;
    }
    return activity == Activity.POLLING;
  }

  private void become(Role next, String why) {
    LOG.info("{}", why);
    role = next;
    changed.run();
  }
}
