package dev.holdfast.watchdog;

import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.kube.EventSender;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.kube.NodeCondition;
import dev.holdfast.watchdog.kube.NodeWatch;
import dev.holdfast.watchdog.kube.PodDeleter;
import dev.holdfast.watchdog.status.NodeStatus;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Optional;

/** The watchdog's dealings with the API server. */
record Cluster(
    NodeWatch node,
    EventSender events,
    Optional<NodeCondition> condition,
    Optional<PodDeleter> pods)
    implements AutoCloseable {
  static Cluster connect(
      KubeApi.Address address, Settings settings, InstantSource clock, Runnable changed)
      throws IOException {
    KubeApi api = new KubeApi(address, KubeApi.Timeouts.DEFAULT);
    String name = settings.nodeName();
    NodeWatch node = new NodeWatch(api, name, changed);
    Cluster cluster =
        new Cluster(
            node,
            new EventSender(api, name, clock),
            settings.nodeCondition()
                ? Optional.of(
                    new NodeCondition(
                        api, name, settings.identity(), node::view, InstantSource.system()))
                : Optional.empty(),
            settings.deletePod().map(target -> new PodDeleter(api, name, target)));
    node.start();
    cluster.events().start();
    cluster.condition().ifPresent(NodeCondition::start);
    return cluster;
  }

  void show(NodeStatus situation) {
    boolean serves =
        situation
            .seen()
            .status()
            .map(status ->
                status.getRole() == Role.ROLE_OWNER || status.getRole() == Role.ROLE_SUCCESSOR)
            .orElse(true);
    condition.ifPresent(kept -> {
      if (serves) {
        kept.show(situation.problem());
      } else {
        kept.leaveAlone();
      }
    });
  }

  @Override
  public void close() {
    events.close();
    condition.ifPresent(NodeCondition::close);
    node.close();
  }
}
