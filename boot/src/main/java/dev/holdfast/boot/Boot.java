package dev.holdfast.boot;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.boot.placeholder.DeviceInfoFiles;
import dev.holdfast.boot.placeholder.NodeFiles;
import dev.holdfast.boot.placeholder.Placeholder;
import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.OwnPools;
import dev.holdfast.boot.plan.Plan;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.BootGrpc;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.ReleaseRequest;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of holdfast-boot: it starts a placeholder for each resource, and reports how each has
 * ended.
 */
public final class Boot {
  private static final Logger LOG = LoggerFactory.getLogger(Boot.class);

  private record Running(Placeholder placeholder, CompletableFuture<Void> ended) {}

  private final Settings settings;
  private final Path pluginDir;
  private final InstantSource clock;
  private final Map<String, Running> running = new ConcurrentHashMap<>();
  private BootReport report;
  private volatile boolean stopping;

  /** {@code problem} is passed on to the watchdog. */
  public Boot(Settings settings, String problem, InstantSource clock) {
    this.settings = settings;
    this.clock = clock;
    pluginDir = settings.paths().pluginDir();
    report =
        new BootReport(
            HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()), problem, Map.of());
  }

  /**
   * Returns when its work is done. It runs {@code ready} once the kubelet may start, unless it
   * returns first.
   */
  public void run(UnixRpc rpc, Runnable ready) throws IOException, InterruptedException {
    List<Listing> listings = plan();
    if (listings.isEmpty()) {
      return;
    }
    Path directory = Files.createDirectories(BootReport.directory(pluginDir));
    for (String name : Directories.names(directory)) {
      if (name.endsWith(".sock")) {
        Files.delete(directory.resolve(name));
      }
    }
    Placeholder.Node node =
        new Placeholder.Node(
            rpc,
            pluginDir,
            settings.registryDir(),
            new NodeFiles(pluginDir, new OwnPools(settings.paths().stateDir())),
            new DeviceInfoFiles(settings.deviceInfoDir()),
            clock);
    Map<String, BootReport.Resource> resources = new TreeMap<>();
    for (Listing listing : listings) {
      Placeholder placeholder =
          new Placeholder(node, listing, clock.instant().plus(settings.timeout()));
      placeholder.prepare();
      running.put(listing.resource(), new Running(placeholder, new CompletableFuture<>()));
      resources.put(listing.resource(), new BootReport.Resource(listing.pods(), State.WAITING));
    }
    running.values().iterator().next().placeholder().warmUp();
    Server control = rpc.serve(BootReport.controlSocket(pluginDir), new Releases().bindService());
    try {
      if (!update(old -> new BootReport(old.run(), old.problem(), resources))) {
        throw new IOException("without its report, the plugin would not check the pods' devices");
      }
      if (stopping) {
        stop();
      }
      List<Thread> threads =
          running.keySet().stream()
              .map(
                  name -> Thread.ofPlatform().name("placeholder").daemon().start(() -> serve(name)))
              .toList();
      LOG.info(
          "Waiting up to {} for the kubelet and the plugins of {}",
          Durations.format(settings.timeout()),
          Text.some(resources.keySet(), 20));
      ready.run();
      for (Thread thread : threads) {
        thread.join();
      }
      LOG.info("Done");
    } finally {
      control.shutdown().awaitTermination(1, TimeUnit.SECONDS);
      control.shutdownNow();
    }
  }

  public void stop() {
    stopping = true;
    running.values().forEach(each -> each.placeholder().end(State.STOPPED));
  }

  /** If there is nothing to list, it says why. */
  private List<Listing> plan() {
    Path checkpoint = pluginDir.resolve(Checkpoint.FILE);
    // The report stays as it is: the plugin may still go by it.
    if (SocketState.of(pluginDir.resolve(SocketNames.KUBELET)) == SocketState.LISTENING
        || BootReport.isRunning(pluginDir)) {
      LOG.info("Nothing to do, because the kubelet or another holdfast-boot already runs");
      return List.of();
    }
    if (Files.notExists(checkpoint)) {
      LOG.info(
          "Nothing to do, because there is no {}; if pods have had devices here, check"
              + " HOLDFAST_PLUGIN_DIR",
          checkpoint);
      return List.of();
    }
    try {
      List<Listing> listings =
          Plan.read(pluginDir, new OwnPools(settings.paths().stateDir()), settings.vendors());
      if (listings.isEmpty()) {
        LOG.info("Nothing to do, because no pod held a device of a covered resource");
        update(old -> old);
      }
      return listings;
    } catch (IOException e) {
      String problem =
          "no pod was kept, because "
              + checkpoint
              + " is damaged or in an unknown format ("
              + Text.shorten(Text.cause(e), 100)
              + "); delete the pods that have failed";
      LOG.warn("Nothing to do: {}", problem);
      update(old -> new BootReport(old.run(), problem, Map.of()));
      return List.of();
    }
  }

  private void serve(String resource) {
    Running own = requireNonNull(running.get(resource));
    try {
      State outcome = own.placeholder().run();
      LOG.info("{}: {}", resource, outcome.describe());
      update(old -> old.with(resource, outcome));
      own.ended().complete(null);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @CanIgnoreReturnValue
  private synchronized boolean update(UnaryOperator<BootReport> change) {
    report = change.apply(report);
    return report.write(pluginDir);
  }

  private final class Releases extends BootGrpc.BootImplBase {
    @Override
    public void release(ReleaseRequest request, StreamObserver<Nothing> call) {
      Running released = running.get(request.getResource());
      if (released == null) {
        call.onError(Status.NOT_FOUND.asRuntimeException());
        return;
      }
      released.placeholder().end(State.HANDED_OVER);
      var _ = released.ended().thenRun(() -> Calls.reply(call, Nothing.getDefaultInstance()));
    }
  }
}
