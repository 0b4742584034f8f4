package dev.holdfast.simulation;

import com.google.common.util.concurrent.MoreExecutors;
import dev.holdfast.boot.placeholder.NodeObserver;
import dev.holdfast.boot.placeholder.Placeholder;
import dev.holdfast.boot.placeholder.Seen;
import dev.holdfast.boot.plan.Listing;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.Endpoint;
import dev.holdfast.plugin.core.deviceplugin.ResourceState;
import dev.holdfast.plugin.core.deviceplugin.Sockets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** holdfast-boot for one resource: the production {@link Placeholder}, on model sockets. */
final class SimBoot implements Sockets {
  static final Duration TIMEOUT = Duration.ofMinutes(10);

  private final RebootNode node;
  private final SimProcess process;
  private final Optional<Placeholder> placeholder;
  private final List<SimSocket> sockets = new ArrayList<>();
  private final List<Consumer<Boolean>> releases = new ArrayList<>();
  private List<String> list = List.of();
  private String pluginRun = "";
  private Instant pluginSince = Instant.EPOCH;

  SimBoot(RebootNode node, Optional<Listing> listing) {
    this.node = node;
    process = new SimProcess(node.time);
    Placeholder.Node shared =
        new Placeholder.Node(
            this,
            new Allocations(process, MoreExecutors.newDirectExecutorService()),
            (_, _, done) -> registerVendor(done),
            process,
            TIMEOUT);
    placeholder = listing.map(each -> new Placeholder(shared, each));
    placeholder.ifPresentOrElse(this::start, process::end);
  }

  boolean isRunning() {
    return process.isAlive();
  }

  void kubeletStarted() {
    process.soon(() -> placeholder.orElseThrow().wake());
  }

  void release(Consumer<Boolean> done) {
    if (isRunning()) {
      releases.add(done);
      process.soon(() -> placeholder.orElseThrow().release());
    } else {
      done.accept(false);
    }
  }

  void cutStream() {
    sockets.forEach(node.kubelet::endStream);
  }

  void kill() {
    exit(false);
  }

  @Override
  public Endpoint.Opener opener(ResourceState resource, Allocations allocations) {
    list = SimSockets.healthyIn(resource.published().pool());
    return (decoy, listener) -> {
      SimSocket socket =
          new SimSocket(
              node.kubelet, RebootNode.RESOURCE, process, null, decoy, () -> list, listener);
      sockets.removeIf(old -> old.closed);
      sockets.add(socket);
      if (decoy && node.flaw == Flaw.NO_DECOY) {
        process.soon(() -> listener.decoyRefused(socket));
      } else {
        node.kubelet.register(socket);
      }
      return socket;
    };
  }

  @Override
  public void findDeleted(Set<Endpoint> endpoints, Consumer<Endpoint> deleted) {}

  @Override
  public void removeDeadSockets() {}

  @Override
  public void releaseFromBoot(ResourceName resource, Consumer<Boolean> done) {
    node.require(false, "holdfast-boot has called Release itself");
  }

  private void start(Placeholder started) {
    var _ =
        started
            .outcome()
            .thenAccept(state -> {
              node.trace("holdfast-boot leaves: " + state);
              process.soon(() -> exit(true));
            });
    process.soon(started::start);
    process.soon(() -> observe(started));
  }

  private void observe(Placeholder observer) {
    Optional<String> plugin = node.pluginSocket().filter(_ -> node.kubelet.isUp());
    String run = plugin + " " + node.kubelet.run();
    pluginSince = run.equals(pluginRun) ? pluginSince : node.time.instant();
    pluginRun = run;
    Set<String> ours = Set.copyOf(list);
    observer.update(
        new Seen(
            node.kubeletHasPods || node.flaw == Flaw.TIMES_OUT_FROM_ITS_START,
            plugin.map(id ->
                new PluginSocket(
                    Path.of("vendor.sock"), id, pluginSince, new PluginSocket.Answering())),
            !node.kubelet.checkpoint.listed().getOrDefault(RebootNode.RESOURCE, ours).equals(ours),
            plugin.isPresent(),
            false));
    process.after(NodeObserver.INTERVAL, () -> observe(observer));
  }

  private void registerVendor(Consumer<Boolean> done) {
    if (node.pluginSocket().isPresent() && node.flaw != Flaw.NOT_REGISTERED_AGAIN) {
      node.registerVendor();
    }
    process.after(Duration.ofSeconds(1), () -> done.accept(true));
  }

  private void exit(boolean replied) {
    process.end();
    sockets.forEach(SimSocket::close);
    releases.forEach(done -> done.accept(replied));
    releases.clear();
  }
}
