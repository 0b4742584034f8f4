package dev.holdfast.boot.placeholder;

import dev.holdfast.boot.plan.Listing;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.common.vendor.SocketLinks;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Observes the node for one resource, and carries out what its {@link Decider} says. It has a
 * thread of its own.
 */
public final class Placeholder {
  /** What all placeholders share. */
  public record Node(
      UnixRpc rpc,
      Path pluginDir,
      Path registry,
      NodeFiles files,
      DeviceInfoFiles deviceInfo,
      InstantSource clock) {}

  private static final Logger LOG = LoggerFactory.getLogger(Placeholder.class);
  private static final AtomicLong SERIAL = new AtomicLong();
  // The kubelet tries to start a waiting container about every 15 s.
  private static final Duration CALL_INTERVAL = Duration.ofMinutes(1);

  private final Node node;
  private final Listing listing;
  private final Instant deadline;
  private final SocketLinks links;
  private final PluginFinder finder;
  private final Endpoint.Resource served;
  private final HealthyIds ownList;
  private final Wakeup wakeup = new Wakeup();
  private final FailureLog failures = new FailureLog(LOG);
  private final List<Endpoint> endpoints = new ArrayList<>();
  private Optional<String> checkpointBefore = Optional.empty();
  private Optional<Path> pluginSocket = Optional.empty();
  private volatile Optional<State> end = Optional.empty();
  private volatile Instant lastCall = Instant.MIN;

  public Placeholder(Node node, Listing listing, Instant deadline) {
    this.node = node;
    this.listing = listing;
    this.deadline = deadline;
    links = new SocketLinks(node.rpc(), node.pluginDir());
    finder = new PluginFinder(node.rpc(), node.pluginDir(), node.registry());
    ownList = listing.healthyIds();
    served =
        new Endpoint.Resource(
            listing,
            Endpoint.list(listing),
            node.deviceInfo(),
            wakeup::signal,
            () -> lastCall = node.clock().instant());
  }

  /** Restores the held devices' files. */
  public void prepare() throws IOException {
    node.deviceInfo().write(listing.answers().deviceInfo(listing.heldIds()));
    // Encoding a large list is slow the first time.
    var _ = served.list().toByteArray();
  }

  /** One call warms the JVM up for all placeholders. */
  public void warmUp() {
    try (Endpoint endpoint = listen(/* decoy= */ false)) {
      WarmUp.run(node.rpc(), BootReport.directory(node.pluginDir()), endpoint);
    } catch (IOException e) {
      LOG.warn("The first lists may be slow, because the warm-up has failed: {}", Text.cause(e));
    }
  }

  /** Any thread may call this. */
  public void end(State outcome) {
    end = end.or(() -> Optional.of(outcome));
    wakeup.signal();
  }

  public State run() throws InterruptedException {
    Decider decider = new Decider();
    while (true) {
      switch (decider.next(observe())) {
        case Decider.Wait(Duration duration) -> wakeup.await(duration);
        case Decider.Register _ -> register();
        case Decider.Leave leave -> {
          return leave(leave);
        }
      }
    }
  }

  private Decider.Seen observe() {
    Instant now = node.clock().instant();
    Path kubelet = node.pluginDir().resolve(SocketNames.KUBELET);
    boolean streaming = endpoints.stream().anyMatch(Endpoint::isStreaming);
    Optional<State> over = end;
    if (over.isEmpty() && !now.isBefore(deadline)) {
      over = Optional.of(State.TIMED_OUT);
    } else if (over.isEmpty()
        && streaming
        && listing.vendor().isEmpty()
        && node.files().hasLeftTheConfig(listing.resource())) {
      over = Optional.of(State.REMOVED);
    }
    // A silent socket can take a second, which the first list must not wait for.
    if (streaming || over.isPresent() || pluginSocket.isPresent()) {
      pluginSocket = listing.vendor().flatMap(finder::find);
    }
    return new Decider.Seen(
        now,
        Directories.identity(kubelet)
            .filter(_ -> streaming || SocketState.of(kubelet) == SocketState.LISTENING),
        streaming,
        pluginSocket.flatMap(Directories::identity),
        streaming
            && node.files()
                .listedSince(checkpointBefore, listing.resource())
                .filter(ids -> !ids.equals(ownList))
                .isPresent(),
        over.isPresent()
            && listing.vendor().isPresent()
            && listing.sameAsLastList()
            && Durations.elapsed(lastCall, CALL_INTERVAL, now)
            && finder.anyListens(),
        over);
  }

  private void register() {
    closeEndpoints();
    checkpointBefore = node.files().checkpointIdentity();
    try {
      endpoints.add(listen(/* decoy= */ false));
      register(endpoints.getLast());
      LOG.info("{}: listed {}", listing.resource(), Text.count(listing.devices().size(), "device"));
    } catch (IOException e) {
      failures.failed(
          listing.resource() + ": cannot register, and will keep trying: " + Text.cause(e));
    }
  }

  private void register(Endpoint endpoint) throws IOException {
    links.register(
        listing.resource(),
        node.pluginDir().relativize(endpoint.socket).toString(),
        served.options(),
        endpoint.socket.toString());
  }

  private State leave(Decider.Leave leave) throws InterruptedException {
    boolean decoyFails = endpoints.stream().anyMatch(Endpoint::wasAskedForOptions);
    if (leave.decoy() && decoyFails) {
      try (Endpoint decoy = listen(/* decoy= */ true)) {
        register(decoy);
      } catch (IOException e) {
        LOG.debug("The decoy has failed, as it should: {}", Text.cause(e));
      }
    }
    try {
      if (leave.registerPlugin()) {
        // Up to 1.24 ours ends last instead: only the end of the newest stream counts as a loss.
        if (decoyFails || !leave.decoy()) {
          closeEndpoints();
          Thread.sleep(Decider.PAUSE);
        }
        registerPlugin(pluginSocket.orElseThrow());
      }
      return leave.outcome();
    } catch (IOException e) {
      LOG.warn("{}: its plugin was not registered again: {}", listing.resource(), Text.cause(e));
      return State.UNCONFIRMED;
    } finally {
      closeEndpoints();
    }
  }

  private void registerPlugin(Path socket) throws IOException, InterruptedException {
    DevicePluginOptions options = links.options(socket);
    String link = links.link(socket);
    try {
      links.register(listing.resource(), link, options, "a link to " + socket);
      Thread.sleep(Decider.DIAL_TIME);
    } finally {
      Files.deleteIfExists(node.pluginDir().resolve(link));
    }
  }

  /** From 1.37 the kubelet refuses a path that it has seen. */
  private Endpoint listen(boolean decoy) throws IOException {
    return new Endpoint(
        node.rpc(),
        BootReport.directory(node.pluginDir()).resolve(SERIAL.incrementAndGet() + ".sock"),
        served,
        decoy);
  }

  private void closeEndpoints() {
    endpoints.forEach(Endpoint::close);
    endpoints.clear();
  }
}
