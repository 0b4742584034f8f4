package dev.holdfast.watchdog;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.allocatable.AllocatableSync;
import dev.holdfast.watchdog.kube.DraWatch;
import dev.holdfast.watchdog.kube.EventSender;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.kube.NodeAllocatable;
import dev.holdfast.watchdog.kube.NodeCondition;
import dev.holdfast.watchdog.kube.NodeWatch;
import dev.holdfast.watchdog.kube.PodDeleter;
import dev.holdfast.watchdog.kube.WriteAccess;
import dev.holdfast.watchdog.kube.WriteDelay;
import dev.holdfast.watchdog.observe.Observer;
import dev.holdfast.watchdog.observe.PodResourcesPoll;
import dev.holdfast.watchdog.observe.Safeguard;
import java.io.IOException;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The watchdog's clients of the API server. All but {@code pods} run a thread of their own. */
record Cluster(
    NodeWatch node,
    EventSender events,
    boolean tellsPods,
    WriteAccess access,
    Optional<NodeCondition> condition,
    Optional<DraWatch> dra,
    PodDeleter pods,
    Optional<AllocatableSync> allocatable)
    implements AutoCloseable {
  static Cluster connect(
      Settings.ApiServer server,
      Settings settings,
      UnixRpc rpc,
      Storage unsentEvents,
      InstantSource clock,
      Runnable changed)
      throws IOException {
    KubeApi.disableTypedModels();
    KubeApi api = new KubeApi(server.address(), KubeApi.Timeouts.DEFAULT);
    String name = server.nodeName();
    NodeWatch node = new NodeWatch(api, name, changed);
    WriteDelay delay = WriteDelay.upTo(settings.writeSpread());
    EventSender events = new EventSender(api, name, delay, unsentEvents, clock);
    Optional<NodeCondition> condition =
        settings.nodeCondition()
            ? Optional.of(
                new NodeCondition(
                    api, name, settings.identity(), node::view, delay, InstantSource.system()))
            : Optional.empty();
    Optional<DraWatch> dra =
        settings.thirdParty().drivers().isEmpty()
            ? Optional.empty()
            : Optional.of(new DraWatch(api, name, changed));
    Optional<AllocatableSync> allocatable =
        settings.syncAllocatable()
            ? Optional.of(
                new AllocatableSync(
                    new PodResourcesPoll(rpc, settings.podResourcesSocket()),
                    node::view,
                    new NodeAllocatable(api, name, clock),
                    clock))
            : Optional.empty();
    WriteAccess access =
        new WriteAccess(
            api, name, node, events, settings.writesNode(), settings.podEvents(), clock, changed);
    node.start();
    access.start();
    allocatable.ifPresent(AllocatableSync::start);
    dra.ifPresent(DraWatch::start);
    events.start();
    condition.ifPresent(NodeCondition::start);
    return new Cluster(
        node,
        events,
        settings.podEvents(),
        access,
        condition,
        dra,
        new PodDeleter(api, name),
        allocatable);
  }

  void send(NodeEvent event) {
    if (tellsPods || event.pod().isEmpty()) {
      events.add(event);
    }
  }

  Observer.Surroundings observe() {
    Map<Safeguard, Safeguard.Health> safeguards = new HashMap<>(access.health());
    safeguards.put(Safeguard.NODE_WATCH, node.health());
    safeguards.put(Safeguard.NODE_READS, node.access());
    return new Observer.Surroundings(node.view(), safeguards);
  }

  @Override
  public void close() {
    allocatable.ifPresent(AllocatableSync::close);
    access.close();
    events.close();
    condition.ifPresent(NodeCondition::close);
    dra.ifPresent(DraWatch::close);
    node.close();
  }
}
