package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.control.Causes;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.ResourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one resource registered. It does no I/O of its own, and belongs to the timers' thread. */
public final class Registrar implements Endpoint.Listener {
  /** The kubelet's clean-up after a stream's end would hit a registration made at once. */
  public static final Duration PAUSE = Duration.ofMillis(20);

  static final Duration MAX_BACK_OFF = Duration.ofSeconds(1);
  static final Duration STREAM_DEADLINE = Duration.ofSeconds(5);
  static final int MAX_ENDPOINTS = 12;

  private static final Logger LOG = LoggerFactory.getLogger(Registrar.class);
  private static final Duration FIRST_RETRY = Duration.ofMillis(5);
  // A stream that ends sooner was no success, and must not reset the back-off.
  private static final Duration LASTING = Duration.ofMillis(200);
  private static final Duration HANDOVER_PAUSE = Duration.ofMillis(100);

  private sealed interface Phase {}

  private record Resting() implements Phase {}

  private record Waiting(Runnable cancel) implements Phase {}

  private record Trying(Endpoint endpoint, boolean shield, Runnable cancel) implements Phase {}

  /** A registration that led to a stream. {@code outage} is how long there had been none. */
  private record Registration(
      long number, Endpoint endpoint, Cause cause, Instant at, Duration outage) {}

  private final ResourceName resource;
  private final Endpoint.Opener opener;
  private final Scheduler scheduler;
  private final Runnable changed;
  private final List<Endpoint> endpoints = new ArrayList<>();
  private Phase phase = new Resting();
  private RegistrationMode stance = RegistrationMode.YIELD;
  private @Nullable Registration newest;
  private @Nullable Instant lostAt;
  private Instant notBefore = Instant.MIN;
  private Cause cause = Cause.CAUSE_START;
  private Obstacle obstacle = Obstacle.OBSTACLE_NONE;
  private String obstacleDetail = "";
  private boolean streaming;
  private @Nullable Cause repeat;
  private int failures;

  public Registrar(
      ResourceName resource, Endpoint.Opener opener, Scheduler scheduler, Runnable changed) {
    this.resource = resource;
    this.opener = opener;
    this.scheduler = scheduler;
    this.changed = changed;
  }

  /** A registrar starts out yielding. */
  public void take(RegistrationMode next) {
    RegistrationMode before = stance;
    stance = next;
    if (next == before) {
      return;
    }
    if (next == RegistrationMode.YIELD) {
      // An attempt under way keeps its socket: to close it could disconnect the other pod.
      rest();
    } else if (before == RegistrationMode.SERVE_WITH_DECOY) {
      // Twice, because a stalled kubelet's late clean-up can still hit the first.
      repeat = Cause.CAUSE_HANDOVER;
      registerAfter(HANDOVER_PAUSE, Cause.CAUSE_HANDOVER);
    } else if (newest == null) {
      registerAfter(
          Duration.ZERO,
          next == RegistrationMode.SERVE_WITH_DECOY ? Cause.CAUSE_HANDOVER : Cause.CAUSE_START);
    } else {
      repeat = Cause.CAUSE_PRECAUTION;
      registerAfter(
          PAUSE,
          next == RegistrationMode.SERVE_WITH_DECOY
              ? Cause.CAUSE_HANDOVER
              : Cause.CAUSE_SUCCESSOR_GONE);
    }
  }

  /** Cuts the back-off short, though never the pause. */
  public void wake() {
    if (!streaming || obstacle != Obstacle.OBSTACLE_NONE) {
      failures = 0;
      if (phase instanceof Waiting) {
        registerAfter(Duration.ZERO, cause);
      }
    }
  }

  /**
   * Adds a registration and closes nothing, unless the one at fault is replaced or being replaced.
   */
  public boolean reregister(long faulted) {
    if (stance == RegistrationMode.YIELD || faulted != number() || !(phase instanceof Resting)) {
      return false;
    }
    registerAfter(Duration.ZERO, Cause.CAUSE_REQUESTED);
    return true;
  }

  /** The stream outlives its socket file, but the kubelet could never dial again. */
  public void checkSocket() {
    if (stance != RegistrationMode.YIELD
        && streaming
        && phase instanceof Resting
        && newest != null
        && !newest.endpoint().socketExists()) {
      registerAfter(PAUSE, Cause.CAUSE_SOCKET_DELETED);
    }
  }

  /**
   * Sends the list on the newest stream. If the kubelet had lost the last one, that would restore
   * the count while Allocate still failed, and hide the fault for good; so unless the last one is
   * known to be there, it also registers.
   */
  public void listChanged(LastList last) {
    if (stance != RegistrationMode.YIELD && streaming && newest != null) {
      newest.endpoint().sendList();
      if (last != LastList.LISTED && phase instanceof Resting) {
        registerAfter(
            PAUSE, last == LastList.LOST ? Cause.CAUSE_DISPLACED : Cause.CAUSE_PRECAUTION);
      }
    }
  }

  /** Whether it is still trying to get its list to the kubelet. */
  public boolean isBusy() {
    return stance != RegistrationMode.YIELD && !isSettled();
  }

  public void close() {
    stance = RegistrationMode.YIELD;
    closeAll();
  }

  @Override
  public void streamOpened(Endpoint endpoint) {
    if (!(phase instanceof Trying trying) || !trying.endpoint().equals(endpoint)) {
      // It was given up, and the kubelet has come after all: it needs the list like any other.
      if (stance != RegistrationMode.YIELD) {
        endpoint.sendList();
      }
      return;
    }
    endpoint.sendList();
    rest();
    // Up to 1.24 a shield does not fail, and is an ordinary registration.
    established(endpoint, trying.shield());
    if (stance == RegistrationMode.SERVE_WITH_DECOY && !trying.shield()) {
      attempt(/* shield= */ true);
    } else if (repeat != null && stance == RegistrationMode.SERVE) {
      registerAfter(HANDOVER_PAUSE, repeat);
      repeat = null;
    }
    changed.run();
  }

  @Override
  public void shielded(Endpoint endpoint) {
    if (phase instanceof Trying trying && trying.endpoint().equals(endpoint)) {
      rest();
      endpoints.remove(endpoint);
      endpoint.close();
      changed.run();
    }
  }

  @Override
  public void streamEnded(Endpoint endpoint) {
    if (!endpoints.contains(endpoint)) {
      return;
    }
    Instant now = scheduler.instant();
    if (streaming) {
      lostAt = now;
      failures = newest != null && Durations.elapsed(newest.at(), LASTING, now) ? 0 : failures + 1;
      LOG.info("{}: the kubelet's stream ended", resource);
    }
    // From 1.25 the end of any stream makes the kubelet drop the newest client, so none can be
    // trusted.
    closeAll();
    if (stance != RegistrationMode.YIELD) {
      registerAfter(backOff(), Cause.CAUSE_STREAM_ENDED);
    }
    changed.run();
  }

  @Override
  public void failed(Endpoint endpoint, Obstacle why, String detail) {
    if (!(phase instanceof Trying trying) || !trying.endpoint().equals(endpoint)) {
      return;
    }
    endpoints.remove(endpoint);
    endpoint.close();
    registerAfter(backOff(), cause);
    failures++;
    obstacleDetail = detail;
    if (why != obstacle) {
      obstacle = why;
      if (why == Obstacle.OBSTACLE_NO_KUBELET) {
        LOG.info("{}: waiting for the kubelet: {}", resource, detail);
      } else {
        LOG.warn("{}: cannot register, and will keep trying: {}", resource, detail);
      }
      changed.run();
    }
  }

  /** Whether it has a stream and nothing left to do. */
  public boolean isSettled() {
    return streaming && phase instanceof Resting;
  }

  /** Adds how the registration stands to a resource's status. */
  public ResourceStatus describe(ResourceStatus.Builder status) {
    status
        .setRegistration(number())
        .setStreaming(streaming)
        .setObstacle(obstacle)
        .setObstacleDetail(obstacleDetail);
    if (newest != null) {
      status
          .setCause(newest.cause())
          .setSocket(newest.endpoint().socketName())
          .setOutageMicros(newest.outage().toNanos() / 1000);
    }
    return status.build();
  }

  public long number() {
    return newest == null ? 0 : newest.number();
  }

  private void established(Endpoint endpoint, boolean shield) {
    Instant now = scheduler.instant();
    boolean newKubelet =
        newest != null && !newest.endpoint().kubeletRun().equals(endpoint.kubeletRun());
    Cause why = newKubelet ? Cause.CAUSE_KUBELET_RESTARTED : cause;
    if (newKubelet && repeat == Cause.CAUSE_PRECAUTION) {
      repeat = null;
    }
    // A precaution that finds nothing lost is no news.
    boolean routine = shield || (why == Cause.CAUSE_PRECAUTION && streaming);
    newest =
        routine && newest != null
            ? new Registration(number(), endpoint, newest.cause(), newest.at(), newest.outage())
            : new Registration(
                number() + 1,
                endpoint,
                why,
                now,
                lostAt == null ? Duration.ZERO : Duration.between(lostAt, now));
    streaming = true;
    lostAt = null;
    obstacle = Obstacle.OBSTACLE_NONE;
    obstacleDetail = "";
    if (!routine) {
      LOG.info("{}: registered, because {}", resource, Causes.inWords(why));
    }
  }

  private Duration backOff() {
    return Durations.backOff(FIRST_RETRY, failures, MAX_BACK_OFF);
  }

  private void registerAfter(Duration delay, Cause why) {
    rest();
    cause = why;
    Instant now = scheduler.instant();
    Duration wait =
        now.isBefore(notBefore) ? Durations.max(delay, Duration.between(now, notBefore)) : delay;
    phase = new Waiting(scheduler.after(wait, () -> attempt(/* shield= */ false)));
  }

  private void attempt(boolean shield) {
    if (!shield && endpoints.size() >= MAX_ENDPOINTS) {
      closeAll();
      registerAfter(PAUSE, cause);
      changed.run();
      return;
    }
    Endpoint endpoint = opener.open(shield, this);
    endpoints.add(endpoint);
    phase =
        new Trying(
            endpoint,
            shield,
            scheduler.after(
                STREAM_DEADLINE,
                () ->
                    failed(
                        endpoint,
                        Obstacle.OBSTACLE_REFUSED,
                        "the kubelet took the registration and opened no stream")));
  }

  private void closeAll() {
    rest();
    // From 1.37 a clean-up that comes late sends Allocate to any endpoint left, even a dead one.
    repeat = streaming && repeat == null ? Cause.CAUSE_PRECAUTION : repeat;
    streaming = false;
    notBefore = scheduler.instant().plus(PAUSE);
    List<Endpoint> closing = List.copyOf(endpoints);
    endpoints.clear();
    closing.forEach(Endpoint::close);
  }

  private void rest() {
    switch (phase) {
      case Waiting waiting -> waiting.cancel().run();
      case Trying trying -> trying.cancel().run();
      case Resting _ -> {}
    }
    phase = new Resting();
  }
}
