package dev.holdfast.watchdog;

import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.kube.EventSender;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.kube.NodeCondition;
import dev.holdfast.watchdog.kube.NodeWatch;
import dev.holdfast.watchdog.kube.PodDeleter;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.status.NodeStatus;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Optional;

/** The watchdog's clients of the API server. All but {@code pods} run a thread of their own. */
record Cluster(
    NodeWatch node,
    EventSender events,
    Optional<NodeCondition> condition,
    Optional<PodDeleter> pods)
    implements AutoCloseable {
  static Cluster connect(
      Settings.ApiServer server, Settings settings, InstantSource clock, Runnable nodeChanged)
      throws IOException {
    KubeApi.disableTypedModels();
    KubeApi api = new KubeApi(server.address(), KubeApi.Timeouts.DEFAULT);
    String name = server.nodeName();
    NodeWatch node = new NodeWatch(api, name, nodeChanged);
    EventSender events = new EventSender(api, name, clock);
    Optional<NodeCondition> condition =
        settings.nodeCondition()
            ? Optional.of(
                new NodeCondition(
                    api, name, settings.identity(), node::view, InstantSource.system()))
            : Optional.empty();
    node.start();
    events.start();
    condition.ifPresent(NodeCondition::start);
    return new Cluster(
        node, events, condition, server.deletePod().map(pod -> new PodDeleter(api, name, pod)));
  }

  /** During a rollout, only the pod that serves writes the condition. */
  void updateCondition(NodeStatus status) {
    Observation observed = status.observed();
    if (observed.status().isEmpty() || observed.hasRole(Role.ROLE_OWNER, Role.ROLE_SUCCESSOR)) {
      condition.ifPresent(writer -> writer.set(status.problem()));
    } else {
      condition.ifPresent(NodeCondition::leaveAlone);
    }
  }

  @Override
  public void close() {
    events.close();
    condition.ifPresent(NodeCondition::close);
    node.close();
  }
}
