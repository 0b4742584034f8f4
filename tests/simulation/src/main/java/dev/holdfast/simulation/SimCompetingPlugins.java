package dev.holdfast.simulation;

import dev.holdfast.plugin.core.deviceplugin.Endpoint;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.watchdog.observe.KubeletView;
import java.util.List;
import java.util.Optional;

/** Other vendors' plugins on a simulated node. */
record SimCompetingPlugins(SimNode node) {
  static final Endpoint.Listener SENDS_ITS_LIST =
      new Endpoint.Listener() {
        @Override
        public void streamOpened(Endpoint endpoint) {
          endpoint.sendList();
        }

        @Override
        public void streamEnded(Endpoint endpoint) {}

        @Override
        public void decoyRefused(Endpoint endpoint) {}

        @Override
        public void failed(Endpoint endpoint, Obstacle obstacle, String detail) {}
      };

  /** Registers the shared pool's name, and exits later. */
  void compete() {
    // Only the kubelet's own view shows the IDs.
    List<String> ids =
        node.podResourcesMounted && node.random.nextInt(3) == 0
            ? node.installations.getFirst().config.ids(SimConfig.SHARED).stream()
                .map(id -> "other-" + id)
                .toList()
            : OtherPlugin.numbered(3);
    SimSocket socket =
        new SimSocket(
            node.kubelet,
            SimConfig.SHARED,
            new SimProcess(node.time),
            null,
            false,
            () -> ids,
            SENDS_ITS_LIST);
    // One with no socket in the directory has come through the plugin watcher.
    Optional<KubeletView.OtherSocket> socketName =
        node.pick(
                List.of(
                    Optional.of("a.sock"), Optional.of("vendor.sock"), Optional.<String>empty()))
            .map(this::appear);
    node.trace("a competitor lists " + ids + " from " + socketName);
    node.kubelet.register(socket);
    if (node.kubelet.generation == Generation.ALL_KEPT && node.random.nextInt(3) == 0) {
      node.trace("it registers its path twice");
      node.kubelet.register(socket);
    }
    // One that Holdfast registers over, and that stays, is older than Holdfast's registration.
    node.inFault(
        node.span(),
        () -> {
          node.trace("the competitor exits");
          socket.close();
          socketName.ifPresent(gone -> {
            node.neighbours.remove(gone);
            node.lastPluginExit = Optional.of(node.time.instant());
          });
          node.directoryChanged();
        });
  }

  /** A plugin for another resource starts, and stays. */
  void addBystander() {
    var _ = appear("nvidia-gpu.sock");
  }

  private KubeletView.OtherSocket appear(String name) {
    KubeletView.OtherSocket socketName =
        new KubeletView.OtherSocket(
            name, Long.toString(node.random.nextLong()), node.time.instant());
    node.neighbours.add(socketName);
    node.directoryChanged();
    return socketName;
  }
}
