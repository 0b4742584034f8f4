package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.control.Causes;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.ResourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one resource registered with the kubelet. It is a state machine that does no I/O of its
 * own, and runs on the event loop.
 */
public final class Registrar implements Endpoint.Listener {
  /**
   * The wait after a stream's end. The kubelet then removes the resource's client, and would remove
   * a registration that was made at once.
   */
  public static final Duration PAUSE = Duration.ofMillis(20);

  static final Duration STREAM_DEADLINE = Duration.ofSeconds(5);
  static final int MAX_ENDPOINTS = 12;

  private static final Logger LOG = LoggerFactory.getLogger(Registrar.class);
  private static final Duration MIN_BACK_OFF = Duration.ofMillis(5);
  private static final Duration MAX_BACK_OFF = Duration.ofSeconds(1);
  // A stream that ends sooner was no success, and must not reset the back-off.
  private static final Duration STABLE_AFTER = Duration.ofMillis(200);
  private static final Duration HANDOVER_PAUSE = Duration.ofMillis(100);

  /** Whether the kubelet has the list that a new one replaces. */
  public enum LastList {
    LISTED,
    LOST,
    UNKNOWN;

    /**
     * {@code listed} is empty if the kubelet cannot be asked. A list with no healthy device looks
     * the same to it as none.
     */
    public static LastList of(Optional<HealthyIds> listed, HealthyIds sent) {
      if (listed.isPresent() && !listed.get().equals(sent)) {
        return LOST;
      }
      return listed.isEmpty() || sent.count() == 0 ? UNKNOWN : LISTED;
    }
  }

  /** How far the next registration has come. Earlier ones may stay open in any phase. */
  private sealed interface Phase {}

  private record Idle() implements Phase {}

  private record Waiting(Cause cause, Runnable cancel) implements Phase {}

  private record Registering(Cause cause, Endpoint endpoint, boolean decoy, Runnable cancel)
      implements Phase {}

  /** What has become of the newest registration that led to a stream. */
  private sealed interface Connection {}

  private record NeverConnected() implements Connection {}

  private record Streaming(Registration registration) implements Connection {}

  /** {@code lostAt} is empty if this process ended the stream itself. */
  private record Disconnected(Registration last, Optional<Instant> lostAt) implements Connection {}

  /** {@code outage} is how long there had been no stream. */
  private record Registration(
      long number, Endpoint endpoint, Cause cause, Instant at, Duration outage) {}

  /** Why the last attempt failed. */
  private record Failure(Obstacle obstacle, String detail) {
    static final Failure NONE = new Failure(Obstacle.OBSTACLE_NONE, "");
  }

  /** Delays the next attempt. A wake-up resets {@code failures}, but never {@code notBefore}. */
  private static final class BackOff {
    int failures;
    Instant notBefore = Instant.MIN;

    Duration delay() {
      return Durations.backOff(MIN_BACK_OFF, failures, MAX_BACK_OFF);
    }
  }

  private final ResourceName resource;
  private final Endpoint.Opener opener;
  private final Scheduler scheduler;
  private final Runnable changed;
  private final List<Endpoint> endpoints = new ArrayList<>();
  private final BackOff backOff = new BackOff();
  private RegistrationMode mode = RegistrationMode.YIELD;
  private Phase phase = new Idle();
  private Connection connection = new NeverConnected();
  private Failure failure = Failure.NONE;
  // Set if the next registration must be followed by another. It outlasts failed attempts.
  private @Nullable Cause followUp;
  // The socket of a failed attempt stays open until the next attempt. After a timeout the kubelet
  // may have connected to it all the same, and if this pod then yields, Allocate goes on coming
  // there.
  private @Nullable Endpoint givenUp;

  public Registrar(
      ResourceName resource, Endpoint.Opener opener, Scheduler scheduler, Runnable changed) {
    this.resource = resource;
    this.opener = opener;
    this.scheduler = scheduler;
    this.changed = changed;
  }

  /** A registrar starts out yielding. */
  public void setMode(RegistrationMode next) {
    scheduler.checkOnLoop();
    RegistrationMode before = mode;
    mode = next;
    if (next == before) {
      return;
    }
    boolean takingOver = next == RegistrationMode.SERVE_WITH_DECOY;
    if (next == RegistrationMode.YIELD) {
      // An attempt under way keeps its socket: to close it could disconnect the other pod.
      endpoints.forEach(Endpoint::stopSending);
      becomeIdle();
    } else if (before == RegistrationMode.SERVE_WITH_DECOY) {
      // The old pod has gone. Register twice, because a stalled kubelet cleans up after the old pod
      // late, and can remove the first registration.
      followUp = Cause.CAUSE_HANDOVER;
      registerAfter(HANDOVER_PAUSE, Cause.CAUSE_HANDOVER);
    } else if (connection instanceof NeverConnected) {
      registerAfter(Duration.ZERO, takingOver ? Cause.CAUSE_HANDOVER : Cause.CAUSE_START);
    } else {
      followUp = Cause.CAUSE_PRECAUTION;
      registerAfter(PAUSE, takingOver ? Cause.CAUSE_HANDOVER : Cause.CAUSE_SUCCESSOR_GONE);
    }
  }

  /** Cuts the back-off short, though never the pause. */
  public void wake() {
    scheduler.checkOnLoop();
    if (!isStreaming() || !failure.equals(Failure.NONE)) {
      backOff.failures = 0;
      if (phase instanceof Waiting waiting) {
        registerAfter(Duration.ZERO, waiting.cause());
      }
    }
  }

  /**
   * Registers again at the watchdog's request, and closes no stream. Returns false if the
   * registration with the number {@code faulty} is already replaced, or being replaced.
   */
  public boolean reregister(long faulty) {
    scheduler.checkOnLoop();
    if (mode == RegistrationMode.YIELD || faulty != number() || !(phase instanceof Idle)) {
      return false;
    }
    registerAfter(Duration.ZERO, Cause.CAUSE_REQUESTED);
    return true;
  }

  /**
   * Registers again, so that the kubelet reads the options anew. This also undoes another process's
   * decoy, after which the kubelet would miss the end of our stream. It registers twice, because
   * the kubelet's late clean-up after that process can remove the first registration.
   */
  public void registerAgain() {
    scheduler.checkOnLoop();
    if (mode != RegistrationMode.YIELD) {
      followUp = Objects.requireNonNullElse(followUp, Cause.CAUSE_PRECAUTION);
      if (phase instanceof Idle) {
        registerAfter(HANDOVER_PAUSE, Cause.CAUSE_PRECAUTION);
      }
    }
  }

  /** The endpoint that the kubelet uses, unless this pod yields or is about to replace it. */
  public Optional<Endpoint> activeEndpoint() {
    return mode != RegistrationMode.YIELD && isSettled()
        ? newest().map(Registration::endpoint)
        : Optional.empty();
  }

  /** The stream outlives its socket file, but the kubelet could never dial again. */
  public void socketDeleted(Endpoint endpoint) {
    scheduler.checkOnLoop();
    if (activeEndpoint().equals(Optional.of(endpoint))) {
      registerAfter(PAUSE, Cause.CAUSE_SOCKET_DELETED);
    }
  }

  /**
   * Sends the list on the newest stream, and registers again unless the kubelet is known to have
   * the previous list. After a displacement the new list would restore the count while Allocate
   * still failed, and nothing would show that fault again.
   */
  public void listChanged(LastList last) {
    scheduler.checkOnLoop();
    if (mode != RegistrationMode.YIELD && connection instanceof Streaming(Registration newest)) {
      newest.endpoint().sendList();
      if (last != LastList.LISTED && phase instanceof Idle) {
        registerAfter(
            PAUSE, last == LastList.LOST ? Cause.CAUSE_DISPLACED : Cause.CAUSE_PRECAUTION);
      }
    }
  }

  /**
   * Stops registering, and makes a decoy so that {@link #close} takes no other process's devices
   * away. {@code then} hears false if there is no stream, or if a decoy would not fail, as up to
   * 1.24.
   */
  public void yieldBehindDecoy(Consumer<Boolean> then) {
    setMode(RegistrationMode.YIELD);
    if (connection instanceof Streaming(Registration newest)
        && newest.endpoint().wasAskedForOptions()) {
      endpoints.add(opener.open(/* decoy= */ true, new LastDecoy(() -> then.accept(true))));
    } else {
      then.accept(false);
    }
  }

  public void close() {
    scheduler.checkOnLoop();
    mode = RegistrationMode.YIELD;
    closeAll();
  }

  @Override
  public void streamOpened(Endpoint endpoint) {
    scheduler.checkOnLoop();
    if (!(phase instanceof Registering attempt) || !attempt.endpoint().equals(endpoint)) {
      // The attempt was abandoned, but the kubelet has connected after all, and needs the list.
      if (endpoint.equals(givenUp)) {
        givenUp = null;
      }
      if (mode != RegistrationMode.YIELD) {
        endpoint.sendList();
      }
      return;
    }
    endpoint.sendList();
    becomeIdle();
    // Up to 1.24 a decoy does not fail, and is an ordinary registration.
    established(attempt);
    if (!attempt.decoy() && (mode == RegistrationMode.SERVE_WITH_DECOY || hasTooMany())) {
      register(attempt.cause(), /* decoy= */ true);
    } else if (attempt.decoy() && hasTooMany()) {
      closeOldStreams();
    } else if (followUp != null && mode == RegistrationMode.SERVE) {
      registerAfter(HANDOVER_PAUSE, followUp);
      followUp = null;
    }
    changed.run();
  }

  @Override
  public void decoyRefused(Endpoint endpoint) {
    scheduler.checkOnLoop();
    if (phase instanceof Registering attempt && attempt.endpoint().equals(endpoint)) {
      becomeIdle();
      endpoints.remove(endpoint);
      endpoint.close();
      if (hasTooMany()) {
        closeOldStreams();
      }
      changed.run();
    }
  }

  @Override
  public void streamEnded(Endpoint endpoint) {
    scheduler.checkOnLoop();
    if (!endpoints.contains(endpoint)) {
      return;
    }
    if (connection instanceof Streaming(Registration newest)) {
      Instant now = scheduler.instant();
      backOff.failures =
          Durations.elapsed(newest.at(), STABLE_AFTER, now) ? 0 : backOff.failures + 1;
      disconnected(newest, Optional.of(now));
      LOG.info("{}: the kubelet's stream ended", resource);
    }
    // From 1.25 the end of any stream makes the kubelet drop the newest client, so none can be
    // trusted.
    closeAll();
    if (mode != RegistrationMode.YIELD) {
      registerAfter(backOff.delay(), Cause.CAUSE_STREAM_ENDED);
    }
    changed.run();
  }

  @Override
  public void failed(Endpoint endpoint, Obstacle obstacle, String detail) {
    scheduler.checkOnLoop();
    if (!(phase instanceof Registering attempt) || !attempt.endpoint().equals(endpoint)) {
      return;
    }
    givenUp = endpoint;
    registerAfter(backOff.delay(), attempt.cause());
    backOff.failures++;
    Obstacle before = failure.obstacle();
    failure = new Failure(obstacle, detail);
    if (obstacle != before) {
      if (obstacle == Obstacle.OBSTACLE_NO_KUBELET) {
        LOG.info("{}: waiting for the kubelet: {}", resource, detail);
      } else {
        LOG.warn("{}: cannot register, and will keep trying: {}", resource, detail);
      }
      changed.run();
    }
  }

  /** Whether it has a stream and nothing left to do. */
  public boolean isSettled() {
    return isStreaming() && phase instanceof Idle;
  }

  /** Whether it is still trying to get its list to the kubelet. */
  public boolean isBusy() {
    return mode != RegistrationMode.YIELD && !isSettled();
  }

  /** The newest registration's number, counted from 1; 0 before the first. */
  public long number() {
    return newest().map(Registration::number).orElse(0L);
  }

  /** Adds the state of the registration to a resource's status. */
  public ResourceStatus describe(ResourceStatus.Builder status) {
    newest()
        .ifPresent(newest ->
            status
                .setRegistration(newest.number())
                .setCause(newest.cause())
                .setSocket(newest.endpoint().socketName())
                .setOutageMicros(newest.outage().toNanos() / 1000));
    return status
        .setStreaming(isStreaming())
        .setObstacle(failure.obstacle())
        .setObstacleDetail(failure.detail())
        .build();
  }

  public boolean isStreaming() {
    return connection instanceof Streaming;
  }

  private Optional<Registration> newest() {
    return switch (connection) {
      case NeverConnected _ -> Optional.empty();
      case Streaming streaming -> Optional.of(streaming.registration());
      case Disconnected disconnected -> Optional.of(disconnected.last());
    };
  }

  private void established(Registering attempt) {
    Endpoint endpoint = attempt.endpoint();
    Registration last = newest().orElse(null);
    boolean newKubelet =
        last != null && !last.endpoint().kubeletRun().equals(endpoint.kubeletRun());
    Cause cause = newKubelet ? Cause.CAUSE_KUBELET_RESTARTED : attempt.cause();
    if (newKubelet && followUp == Cause.CAUSE_PRECAUTION) {
      followUp = null;
    }
    failure = Failure.NONE;
    // A decoy, or a precaution that finds nothing lost, is neither counted nor logged.
    if (last != null && (attempt.decoy() || (cause == Cause.CAUSE_PRECAUTION && isStreaming()))) {
      connection =
          new Streaming(
              new Registration(last.number(), endpoint, last.cause(), last.at(), last.outage()));
      return;
    }
    Instant now = scheduler.instant();
    Instant lostAt = connection instanceof Disconnected down ? down.lostAt().orElse(now) : now;
    connection =
        new Streaming(
            new Registration(number() + 1, endpoint, cause, now, Duration.between(lostAt, now)));
    LOG.info("{}: registered, because {}", resource, Causes.describe(cause));
  }

  private void disconnected(Registration last, Optional<Instant> lostAt) {
    connection = new Disconnected(last, lostAt);
    // From 1.37 a clean-up that comes late sends Allocate to any endpoint left, even a dead one.
    followUp = Objects.requireNonNullElse(followUp, Cause.CAUSE_PRECAUTION);
  }

  private void registerAfter(Duration delay, Cause cause) {
    becomeIdle();
    Instant now = scheduler.instant();
    Duration wait =
        now.isBefore(backOff.notBefore)
            ? Durations.max(delay, Duration.between(now, backOff.notBefore))
            : delay;
    phase = new Waiting(cause, scheduler.after(wait, () -> register(cause, /* decoy= */ false)));
  }

  private void register(Cause cause, boolean decoy) {
    if (givenUp != null && endpoints.remove(givenUp)) {
      givenUp.close();
    }
    givenUp = null;
    if (!decoy && endpoints.size() >= MAX_ENDPOINTS) {
      closeAll();
      registerAfter(PAUSE, cause);
      changed.run();
      return;
    }
    Endpoint endpoint = opener.open(decoy, this);
    endpoints.add(endpoint);
    String detail = "the kubelet took the registration and opened no stream";
    Runnable timeOut = () -> failed(endpoint, Obstacle.OBSTACLE_REFUSED, detail);
    phase = new Registering(cause, endpoint, decoy, scheduler.after(STREAM_DEADLINE, timeOut));
  }

  /** The last of the endpoints is left for the decoy. */
  private boolean hasTooMany() {
    return mode == RegistrationMode.SERVE && endpoints.size() >= MAX_ENDPOINTS - 1;
  }

  /**
   * Behind a decoy, the end of the old streams takes no device away. It then registers twice, as
   * after a handover.
   */
  private void closeOldStreams() {
    List<Endpoint> old = new ArrayList<>(endpoints);
    newest().ifPresent(newest -> old.remove(newest.endpoint()));
    endpoints.removeAll(old);
    old.forEach(Endpoint::close);
    followUp = Cause.CAUSE_PRECAUTION;
    registerAfter(HANDOVER_PAUSE, Cause.CAUSE_PRECAUTION);
  }

  private void closeAll() {
    becomeIdle();
    if (connection instanceof Streaming(Registration newest)) {
      disconnected(newest, Optional.empty());
    }
    backOff.notBefore = scheduler.instant().plus(PAUSE);
    List<Endpoint> closing = List.copyOf(endpoints);
    endpoints.clear();
    closing.forEach(Endpoint::close);
  }

  private void becomeIdle() {
    switch (phase) {
      case Waiting waiting -> waiting.cancel().run();
      case Registering attempt -> attempt.cancel().run();
      case Idle _ -> {}
    }
    phase = new Idle();
  }
}
