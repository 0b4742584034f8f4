package dev.holdfast.plugin.handover;

import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.deviceplugin.Registrar;
import dev.holdfast.plugin.deviceplugin.RegistrationMode;
import dev.holdfast.plugin.deviceplugin.Scheduler;
import dev.holdfast.proto.control.Role;
import java.time.Duration;
import java.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides this pod's role from the node's locks. It belongs to the timers' thread. */
public final class Handover {
  /** What a role means for the resources. */
  public interface Serving {
    /** Readies the node for this pod's pools, then runs {@code then} on the timers' thread. */
    void prepare(Runnable then);

    void take(RegistrationMode stance);

    /** Ends every stream. */
    void disconnect();

    /**
     * Whether the config says what to serve, and this pod would serve it no worse than the old one.
     */
    boolean isUsable();

    /** Whether every resource is registered as the stance demands. */
    boolean isSettled();

    /** Whether this pod's watchdog is there. Without it the pod would never turn Ready. */
    boolean isWatched();
  }

  /** How long a successor may be unable to finish before it lets the old pod serve again. */
  public static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final Logger LOG = LoggerFactory.getLogger(Handover.class);
  private static final Duration AT_REST = Duration.ofSeconds(1);
  private static final Duration CONTENDED = Duration.ofMillis(20);

  private final NodeLocks locks;
  private final Serving serving;
  private final Scheduler scheduler;
  private final boolean gapless;
  private final Runnable changed;
  private Role role = Role.ROLE_STANDBY;
  private String knownSuccession = "";
  private Instant lastWell = Instant.MIN;
  private Instant notBefore = Instant.MIN;
  private Runnable cancelTimer = () -> {};
  private boolean preparing;
  private boolean ready;
  private boolean stopped;

  /** Without {@code gapless}, a new pod serves nothing until the old one has gone. */
  public Handover(
      NodeLocks locks, Serving serving, Scheduler scheduler, boolean gapless, Runnable changed) {
    this.locks = locks;
    this.serving = serving;
    this.scheduler = scheduler;
    this.gapless = gapless;
    this.changed = changed;
  }

  /**
   * {@code owner} says whether {@link NodeLocks#tryOwn} has succeeded, and the node is prepared.
   */
  public void start(boolean owner) {
    if (owner) {
      own();
    } else {
      LOG.info(
          "Another Holdfast pod serves this node; {}",
          gapless ? "taking over from it" : "waiting for it to go");
    }
    look();
  }

  public void stop() {
    stopped = true;
    cancelTimer.run();
  }

  public Role role() {
    return role;
  }

  /** Latches, because the DaemonSet controller deletes an old pod that is not Ready. */
  public boolean isReady() {
    ready |=
        !preparing
            && switch (role) {
              case ROLE_OWNER, ROLE_SUCCESSOR -> serving.isSettled();
              case ROLE_STANDBY -> !gapless && serving.isUsable();
              // This can be the newer pod, if the older one's plugin was down when it started.
              case ROLE_YIELDING -> serving.isUsable();
              case ROLE_UNSPECIFIED, UNRECOGNIZED -> false;
            };
    return ready;
  }

  /** Looks at the locks now. A timer does so too. */
  public void look() {
    if (stopped) {
      return;
    }
    if (!preparing) {
      switch (role) {
        case ROLE_OWNER, ROLE_YIELDING -> lookAsOwner();
        case ROLE_SUCCESSOR -> lookAsSuccessor();
        case ROLE_STANDBY, ROLE_UNSPECIFIED, UNRECOGNIZED -> lookAsStandby();
      }
    }
    cancelTimer.run();
    cancelTimer = scheduler.after(role == Role.ROLE_OWNER ? AT_REST : CONTENDED, this::look);
  }

  private void lookAsOwner() {
    // Read before the lock is tried: a succession that this misses is then seen next time.
    String succession = locks.lastSuccession();
    boolean succeeded = locks.hasSuccessor();
    if (role == Role.ROLE_OWNER && (succeeded || !succession.equals(knownSuccession))) {
      become(Role.ROLE_YIELDING, "A new pod is taking over; this one keeps still");
      serving.take(RegistrationMode.YIELD);
    }
    knownSuccession = succession;
    if (role == Role.ROLE_YIELDING && !succeeded) {
      // The successor may have left every count full and nobody to answer Allocate.
      become(Role.ROLE_OWNER, "The new pod has gone; this one serves again");
      prepareThenTake(RegistrationMode.SERVE);
    }
  }

  private void lookAsSuccessor() {
    Instant now = scheduler.instant();
    if (locks.tryOwn()) {
      LOG.info("The old pod has gone; this one owns the node");
      own();
    } else if (serving.isSettled() && serving.isWatched()) {
      lastWell = now;
    } else if (Durations.elapsed(lastWell, TIMEOUT, now)) {
      become(
          Role.ROLE_STANDBY,
          "The handover cannot finish; leaving the node to the old pod, and trying again later");
      serving.disconnect();
      locks.stopSucceeding();
      notBefore = now.plus(TIMEOUT);
    }
  }

  private void lookAsStandby() {
    Instant now = scheduler.instant();
    if (locks.tryOwn()) {
      knownSuccession = locks.lastSuccession();
      become(Role.ROLE_OWNER, "The old pod has gone; this one owns the node");
      // The kubelet's clean-up after the old pod would hit a registration made at once.
      prepareThenTake(RegistrationMode.SERVE);
    } else if (gapless
        && !now.isBefore(notBefore)
        && serving.isUsable()
        && serving.isWatched()
        && locks.trySucceed()) {
      lastWell = now;
      become(Role.ROLE_SUCCESSOR, "Registering beside the old pod");
      prepareThenTake(RegistrationMode.SERVE_WITH_DECOY);
    }
  }

  private void own() {
    knownSuccession = locks.lastSuccession();
    role = Role.ROLE_OWNER;
    serving.take(RegistrationMode.SERVE);
    changed.run();
  }

  private void prepareThenTake(RegistrationMode stance) {
    preparing = true;
    serving.prepare(() ->
        scheduler.after(
            Registrar.PAUSE,
            () -> {
              preparing = false;
              if (!stopped) {
                serving.take(stance);
                changed.run();
              }
            }));
  }

  private void become(Role next, String why) {
    LOG.info("{}", why);
    role = next;
    changed.run();
  }
}
