package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Registers with a stand-in for the kubelet, in a directory of its own, until the JVM has compiled
 * that code. Interpreted, it takes twice as long, and a restarted kubelet reports 0 to the Node
 * unless it has the lists within about 60 ms.
 */
public final class RegistrationWarmUp {
  private static final Logger LOG = LoggerFactory.getLogger(RegistrationWarmUp.class);
  // The JVM compiles a method after 200 calls, and looks at its count at every 128th.
  private static final int ROUNDS = 260;
  // A round takes longer on a node that is short of CPU, so there the warm-up takes almost none.
  private static final int WAIT_FACTOR = 3;
  private static final Duration DEADLINE = Duration.ofSeconds(10);

  private RegistrationWarmUp() {}

  /** Runs once on a thread of its own. A failure only leaves the next registration slower. */
  public static void start(Path directory, Duration delay) {
    Thread.ofPlatform()
        .name("warm-up")
        .daemon()
        .start(() -> {
          try {
            Thread.sleep(delay);
            int rounds =
                run(
                    directory,
                    ROUNDS,
                    new MonotonicClock(),
                    wait -> LockSupport.parkNanos(wait.toNanos()));
            LOG.debug("Warmed up with {} registrations", rounds);
          } catch (IOException | InterruptedException e) {
            LOG.debug("Cannot warm up in {}: {}", directory, Text.cause(e));
          }
        });
  }

  /**
   * Returns how many rounds got a list through. It has its own event loop, to delay no real call.
   */
  static int run(Path path, int rounds, InstantSource clock, Consumer<Duration> pause)
      throws IOException, InterruptedException {
    Files.deleteIfExists(Files.createDirectories(path).resolve(SocketNames.KUBELET));
    try (UnixRpc rpc = new UnixRpc()) {
      Scheduler scheduler = Scheduler.on(rpc, new MonotonicClock());
      Server kubelet =
          rpc.serve(path.resolve(SocketNames.KUBELET), new StandIn(rpc, path).bindService());
      try (KubeletDirectory directory = new KubeletDirectory(path, "00000000", rpc, scheduler);
          Allocations allocations = new Allocations(scheduler)) {
        directory.removeDeadSockets();
        Endpoint.Opener opener = directory.opener(resource(scheduler), allocations);
        Rounds listener = new Rounds();
        for (int round = 0; round < rounds; round++) {
          Instant start = clock.instant();
          scheduler.execute(() -> opener.open(/* decoy= */ false, listener));
          if (!listener.ended.tryAcquire(DEADLINE.toMillis(), TimeUnit.MILLISECONDS)) {
            return round;
          }
          pause.accept(Duration.between(start, clock.instant()).multipliedBy(WAIT_FACTOR));
        }
        return rounds;
      } finally {
        kubelet.shutdownNow();
      }
    }
  }

  private static ResourceState resource(Scheduler scheduler) {
    Pool pool =
        new Pool(
            new ResourceName("holdfast.dev", "warm-up"),
            new Devices.Numbered(1, 1),
            new Allocator.Fixed(ContainerAllocation.EMPTY),
            new Pool.Report(new Pool.Selected(1, 0), OptionalInt.empty(), List.of(), "", List.of()),
            new Pool.Effects(List.of(), List.of(), Set.of()));
    return new ResourceState(
        new Snapshot.PublishedPool(pool, "", false),
        new DeviceList(pool.devices()),
        scheduler,
        () -> {});
  }

  private static final class Rounds implements Endpoint.Listener {
    final Semaphore ended = new Semaphore(0);

    @Override
    public void streamOpened(Endpoint endpoint) {
      endpoint.sendList();
    }

    @Override
    public void streamEnded(Endpoint endpoint) {
      endpoint.close();
      ended.release();
    }

    @Override
    public void decoyRefused(Endpoint endpoint) {
      endpoint.close();
    }

    @Override
    public void failed(Endpoint endpoint, Obstacle obstacle, String detail) {
      endpoint.close();
    }
  }

  /** Makes the kubelet's calls, and hangs up at the first list. */
  private static final class StandIn extends RegistrationGrpc.RegistrationImplBase {
    private final UnixRpc rpc;
    private final Path directory;

    StandIn(UnixRpc rpc, Path directory) {
      this.rpc = rpc;
      this.directory = directory;
    }

    @Override
    public void register(RegisterRequest request, StreamObserver<Empty> call) {
      ManagedChannel channel = rpc.connect(directory.resolve(request.getEndpoint()));
      DevicePluginGrpc.DevicePluginStub plugin = DevicePluginGrpc.newStub(channel);
      Empty empty = Empty.getDefaultInstance();
      plugin.getDevicePluginOptions(
          empty,
          Calls.observe(
              _ -> {},
              _ -> {
                Calls.reply(call, empty);
                plugin.listAndWatch(
                    empty, Calls.observe(_ -> channel.shutdownNow(), _ -> channel.shutdownNow()));
              }));
    }
  }
}
