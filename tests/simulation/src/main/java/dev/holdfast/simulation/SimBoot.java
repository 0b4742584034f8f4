package dev.holdfast.simulation;

import dev.holdfast.boot.placeholder.Decider;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.plugin.core.deviceplugin.Endpoint;
import dev.holdfast.proto.control.Obstacle;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** holdfast-boot for one resource: the production {@link Decider}, on model sockets. */
final class SimBoot implements Endpoint.Listener {
  private static final Duration TIMEOUT = Duration.ofMinutes(10);

  private final RebootNode node;
  private final SimProcess process;
  private final Decider decider = new Decider();
  private final Instant deadline;
  private final List<String> list;
  private final List<SimSocket> sockets = new ArrayList<>();
  private final List<Consumer<Boolean>> releases = new ArrayList<>();
  private Runnable afterRegister = () -> {};
  private Runnable cancelWait = () -> {};
  private boolean waiting;

  SimBoot(RebootNode node) {
    this.node = node;
    process = new SimProcess(node.time);
    deadline = node.time.instant().plus(TIMEOUT);
    list = node.own ? RebootNode.ALL : node.held;
    process.soon(this::step);
  }

  boolean isRunning() {
    return process.isAlive();
  }

  void release(Consumer<Boolean> done) {
    if (!isRunning()) {
      done.accept(false);
      return;
    }
    releases.add(done);
    if (waiting) {
      cancelWait.run();
      step();
    }
  }

  void cutStream() {
    sockets.forEach(node.kubelet::endStream);
  }

  void kill() {
    exit(false);
  }

  @Override
  public void streamOpened(Endpoint endpoint) {
    endpoint.sendList();
    registerReturned();
  }

  @Override
  public void streamEnded(Endpoint endpoint) {
    registerReturned();
  }

  @Override
  public void decoyRefused(Endpoint endpoint) {
    registerReturned();
  }

  @Override
  public void failed(Endpoint endpoint, Obstacle obstacle, String detail) {
    registerReturned();
  }

  private void step() {
    waiting = false;
    Instant now = node.time.instant();
    Optional<State> end =
        !releases.isEmpty()
            ? Optional.of(State.HANDED_OVER)
            : Optional.of(State.TIMED_OUT).filter(_ -> now.isAfter(deadline));
    Decider.Seen seen =
        new Decider.Seen(
            now,
            Optional.of(Integer.toString(node.kubelet.run())).filter(_ -> node.kubelet.isUp()),
            sockets.stream().anyMatch(socket -> socket.streaming),
            node.pluginSocket(),
            !node.kubelet
                .checkpoint
                .listed()
                .getOrDefault(RebootNode.RESOURCE, Set.copyOf(list))
                .equals(Set.copyOf(list)),
            false,
            end);
    switch (decider.next(seen)) {
      case Decider.Wait(Duration duration) -> {
        waiting = true;
        cancelWait = process.after(duration, this::step);
      }
      case Decider.Register _ -> register(/* decoy= */ false, this::step);
      case Decider.Leave leave -> {
        node.trace("holdfast-boot leaves: " + leave);
        if (leave.decoy()
            && node.kubelet.generation != Generation.BY_IDENTITY
            && node.flaw != Flaw.NO_DECOY) {
          register(/* decoy= */ true, () -> leave(leave));
        } else {
          leave(leave);
        }
      }
    }
  }

  private void register(boolean decoy, Runnable then) {
    SimSocket socket =
        new SimSocket(node.kubelet, RebootNode.RESOURCE, process, null, decoy, () -> list, this);
    sockets.add(socket);
    afterRegister = then;
    node.kubelet.register(socket);
  }

  private void registerReturned() {
    Runnable then = afterRegister;
    afterRegister = () -> {};
    then.run();
  }

  private void leave(Decider.Leave leave) {
    if (!leave.registerPlugin()) {
      exit(true);
      return;
    }
    if (node.kubelet.generation != Generation.BY_IDENTITY || !leave.decoy()) {
      sockets.forEach(SimSocket::close);
    }
    process.after(
        Decider.PAUSE,
        () -> {
          if (node.pluginSocket().isPresent() && node.flaw != Flaw.NOT_REGISTERED_AGAIN) {
            node.registerVendor();
          }
          process.after(Decider.DIAL_TIME, () -> exit(true));
        });
  }

  private void exit(boolean replied) {
    process.end();
    sockets.forEach(SimSocket::close);
    releases.forEach(done -> done.accept(replied));
    releases.clear();
  }
}
