package dev.holdfast.boot;

import static java.util.Objects.requireNonNull;

import dev.holdfast.boot.placeholder.NodeObserver;
import dev.holdfast.boot.placeholder.Placeholder;
import dev.holdfast.boot.placeholder.Seen;
import dev.holdfast.boot.placeholder.VendorLinks;
import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.OwnPools;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.DirectoryWatch;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.common.vendor.PluginSockets;
import dev.holdfast.common.vendor.SocketLinks;
import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.KubeletDirectory;
import dev.holdfast.plugin.core.deviceplugin.ListSender;
import dev.holdfast.plugin.core.deviceplugin.ListsTogether;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.proto.control.BootGrpc;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.ReleaseRequest;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Gives each resource's {@link Placeholder} the core's server, and answers the plugin's Release.
 */
final class Placeholders implements AutoCloseable {
  /** {@code reported} completes once report.json has the outcome. */
  private record Running(
      Listing listing, Placeholder placeholder, CompletableFuture<Void> reported) {}

  private final UnixRpc rpc;
  private final Path pluginDir;
  private final Scheduler loop;
  private final KubeletDirectory directory;
  private final Allocations allocations;
  private final PluginSockets vendorSockets;
  private final NodeObserver observer;
  private final Map<String, Running> running = new LinkedHashMap<>();
  private final Wakeup ended = new Wakeup();
  private @Nullable BootReport report;
  private @Nullable Server control;
  private @Nullable DirectoryWatch watch;

  Placeholders(
      UnixRpc rpc, Settings settings, OwnPools own, List<Listing> listings, InstantSource clock) {
    this.rpc = rpc;
    pluginDir = settings.paths().pluginDir();
    loop = Scheduler.on(rpc, clock);
    String instance = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
    // After a reboot the kubelet fails each pod whose IDs it lacks, so no list may come in steps.
    ListSender lists = new ListsTogether(this::stillListed, loop);
    // In a directory of their own, nobody takes its sockets for those of a Holdfast pod.
    directory =
        new KubeletDirectory(
            pluginDir, BootReport.directory(pluginDir), instance, lists, rpc, loop);
    allocations = new Allocations(loop);
    vendorSockets =
        new PluginSockets(
            rpc, settings.paths(), settings.registryDir(), settings.vendors(), Set.of(), clock);
    observer = new NodeObserver(settings.paths(), own, vendorSockets);
    Placeholder.Node node =
        new Placeholder.Node(
            directory,
            allocations,
            new VendorLinks(new SocketLinks(rpc, pluginDir), loop),
            loop,
            settings.timeout());
    for (Listing listing : listings) {
      Placeholder placeholder = new Placeholder(node, listing);
      var _ = placeholder.outcome().thenRun(ended::signal);
      running.put(listing.resource(), new Running(listing, placeholder, new CompletableFuture<>()));
    }
  }

  /** Returns when the lists would reach a kubelet at once. */
  void start(BootReport first) throws IOException {
    report = first;
    control = rpc.serve(BootReport.controlSocket(pluginDir), new Releases().bindService());
    if (!first.write(pluginDir)) {
      throw new IOException("without its report, the plugin would not check the pods' devices");
    }
    watch = new DirectoryWatch(List.of(pluginDir), () -> forEach(Placeholder::wake));
    forEach(Placeholder::start);
    // The first call in a JVM loads most of gRPC, which the first Register has no time for.
    CompletableFuture<Boolean> answered = new CompletableFuture<>();
    directory.releaseFromBoot(ResourceName.parse("holdfast.dev/none"), answered::complete);
    answered.join();
  }

  void observeUntilAllHaveEnded() throws InterruptedException {
    for (List<Running> left = reportOutcomes(); !left.isEmpty(); left = reportOutcomes()) {
      Map<String, Seen> seen = observer.observe(left.stream().map(Running::listing).toList());
      seen.forEach((name, each) ->
          loop.execute(() -> requireNonNull(running.get(name)).placeholder().update(each)));
      ended.await(NodeObserver.INTERVAL);
    }
  }

  /** Changes report.json. The watchdog reads it once this process has gone. */
  void amendReport(UnaryOperator<BootReport> change) {
    report = change.apply(requireNonNull(report));
    report.write(pluginDir);
  }

  void stop() {
    forEach(Placeholder::stop);
  }

  @Override
  public void close() {
    if (watch != null) {
      watch.close();
    }
    directory.close();
    allocations.close();
    vendorSockets.close();
    if (control != null) {
      try {
        control.shutdown().awaitTermination(1, TimeUnit.SECONDS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
      control.shutdownNow();
    }
  }

  /** Returns those that have no outcome yet. */
  private List<Running> reportOutcomes() {
    for (Running each : running.values()) {
      if (each.placeholder().outcome().isDone() && !each.reported().isDone()) {
        amendReport(
            last -> last.with(each.listing().resource(), each.placeholder().outcome().join()));
        each.reported().complete(null);
      }
    }
    return running.values().stream().filter(each -> !each.reported().isDone()).toList();
  }

  private long stillListed() {
    return running.values().stream().filter(each -> !each.placeholder().outcome().isDone()).count();
  }

  private void forEach(Consumer<Placeholder> action) {
    loop.execute(() -> running.values().forEach(each -> action.accept(each.placeholder())));
  }

  private final class Releases extends BootGrpc.BootImplBase {
    @Override
    public void release(ReleaseRequest request, StreamObserver<Nothing> call) {
      Running released = running.get(request.getResource());
      if (released == null) {
        call.onError(Status.NOT_FOUND.asRuntimeException());
        return;
      }
      released.placeholder().release();
      var _ = released.reported().thenRun(() -> Calls.reply(call, Nothing.getDefaultInstance()));
    }
  }
}
