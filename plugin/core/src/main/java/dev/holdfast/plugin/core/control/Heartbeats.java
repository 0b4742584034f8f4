package dev.holdfast.plugin.core.control;

import dev.holdfast.plugin.core.deviceplugin.Allocations;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import dev.holdfast.proto.control.Pulse;
import io.grpc.stub.ServerCallStreamObserver;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Sends heartbeats and change notifications on the watchdog's Watch streams. It runs on the event
 * loop.
 */
public final class Heartbeats implements Watchdog {
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  // Lets a burst of registrations finish before the watchdog competes with it for the processor.
  private static final Duration DEBOUNCE = Duration.ofMillis(50);

  private final Scheduler scheduler;
  private final Allocations allocations;
  private final Set<ServerCallStreamObserver<Pulse>> streams = new LinkedHashSet<>();
  private boolean changeDue;

  public Heartbeats(Scheduler scheduler, Allocations allocations) {
    this.scheduler = scheduler;
    this.allocations = allocations;
  }

  /**
   * Each heartbeat passes through one of Allocate's workers, so they stop if Allocate hangs. A scan
   * that stalls cannot announce that itself, so the heartbeats do.
   */
  public void start(BooleanSupplier isScanStalled) {
    scheduler.after(
        INTERVAL,
        () -> {
          allocations.probe(() -> scheduler.execute(() -> send(isScanStalled.getAsBoolean())));
          start(isScanStalled);
        });
  }

  @Override
  public void changed() {
    scheduler.checkOnLoop();
    if (!changeDue) {
      changeDue = true;
      scheduler.after(
          DEBOUNCE,
          () -> {
            changeDue = false;
            send(/* changed= */ true);
          });
    }
  }

  @Override
  public boolean isWatched() {
    scheduler.checkOnLoop();
    return !streams.isEmpty();
  }

  void add(ServerCallStreamObserver<Pulse> stream) {
    scheduler.checkOnLoop();
    stream.setOnCancelHandler(() -> streams.remove(stream));
    streams.add(stream);
    changed();
  }

  private void send(boolean changed) {
    for (ServerCallStreamObserver<Pulse> stream : List.copyOf(streams)) {
      if (stream.isReady()) {
        stream.onNext(Pulse.newBuilder().setChanged(changed).build());
      }
    }
  }
}
