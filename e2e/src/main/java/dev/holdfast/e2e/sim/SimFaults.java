package dev.holdfast.e2e.sim;

import dev.holdfast.plugin.kubelet.Endpoint;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;

/**
 * Strikes a simulated node at random. Every fault that lasts also ends by itself, except a freeze.
 */
record SimFaults(SimNode node) {
  void strike() {
    RandomGenerator random = node.random;
    ModelKubelet kubelet = node.kubelet;
    SimPod pod = node.pods.get(random.nextInt(node.pods.size()));
    int fault = random.nextInt(13);
    node.trace("fault " + fault + " on pod " + node.pods.indexOf(pod));
    switch (fault) {
      case 0 -> {
        kubelet.stop();
        later(() -> {
          kubelet.start();
          node.folderChanged();
        });
      }
      case 1 ->
          List.copyOf(kubelet.sockets).stream()
              .filter(_ -> random.nextInt(4) != 0)
              .forEach(kubelet::endStream);
      case 2 -> {
        kubelet.sockets.forEach(socket -> socket.exists = false);
        node.folderChanged();
      }
      case 3, 4 -> rival(random.nextBoolean());
      case 5 -> pod.plugin.process.freeze();
      case 6 -> {
        SimProcess process = pod.plugin.process;
        process.freeze();
        later(process::thaw);
      }
      case 7 -> pod.killPlugin();
      case 8 -> pod.killWatchdog();
      case 9 -> {
        node.apiOutages++;
        later(() -> node.apiOutages--);
      }
      case 10 -> kubelet.stall(span());
      case 11 -> node.devices = random.nextInt(4, 12);
      default -> {
        // A rollout, or the rollback of one that is under way.
        if (node.pods.size() == 1) {
          node.pods.add(new SimPod(node));
        } else {
          node.pods.removeLast().delete();
        }
      }
    }
  }

  /** As likely to be a few milliseconds, where the races are, as many seconds. */
  Duration span() {
    return Duration.ofMillis((long) Math.pow(60_000, node.random.nextDouble()));
  }

  /**
   * A {@code visible} one has its socket in the folder; the other comes through the plugin watcher.
   */
  private void rival(boolean visible) {
    SimSocket socket =
        new SimSocket(
            node.kubelet,
            new SimProcess(node.time),
            false,
            false,
            () -> SimNode.tally(3),
            new Endpoint.Listener() {
              @Override
              public void streamOpened(Endpoint endpoint) {
                endpoint.sendList();
              }

              @Override
              public void streamEnded(Endpoint endpoint) {}

              @Override
              public void shielded(Endpoint endpoint) {}

              @Override
              public void failed(Endpoint endpoint, Obstacle obstacle, String detail) {}
            });
    KubeletView.Neighbour neighbour = new KubeletView.Neighbour("a.sock", "", Set.of());
    node.kubelet.register(socket);
    if (visible) {
      node.neighbours.add(neighbour);
      node.folderChanged();
    }
    later(() -> {
      socket.close();
      if (visible) {
        node.neighbours.remove(neighbour);
        node.folderChanged();
      }
    });
  }

  private void later(Runnable end) {
    node.time.after(span(), end);
  }
}
