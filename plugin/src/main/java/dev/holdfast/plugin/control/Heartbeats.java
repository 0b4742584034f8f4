package dev.holdfast.plugin.control;

import dev.holdfast.plugin.deviceplugin.Allocations;
import dev.holdfast.plugin.deviceplugin.Scheduler;
import dev.holdfast.proto.control.Pulse;
import io.grpc.stub.ServerCallStreamObserver;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The watchdog's Watch streams. It belongs to the event loop. */
public final class Heartbeats {
  private static final Duration BEAT = Duration.ofSeconds(2);
  // Lets a burst of registrations finish before the watchdog competes with it for the processor.
  private static final Duration GATHER = Duration.ofMillis(50);

  private final Scheduler scheduler;
  private final Allocations allocations;
  private final Set<ServerCallStreamObserver<Pulse>> streams = new LinkedHashSet<>();
  private boolean changeDue;

  public Heartbeats(Scheduler scheduler, Allocations allocations) {
    this.scheduler = scheduler;
    this.allocations = allocations;
  }

  public void start() {
    scheduler.after(
        BEAT,
        () -> {
          allocations.probe(() -> scheduler.after(Duration.ZERO, () -> send(/* changed= */ false)));
          start();
        });
  }

  public void changed() {
    if (!changeDue) {
      changeDue = true;
      scheduler.after(
          GATHER,
          () -> {
            changeDue = false;
            send(/* changed= */ true);
          });
    }
  }

  public boolean isWatched() {
    return !streams.isEmpty();
  }

  void add(ServerCallStreamObserver<Pulse> stream) {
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
