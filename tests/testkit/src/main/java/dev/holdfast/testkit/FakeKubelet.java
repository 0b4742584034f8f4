package dev.holdfast.testkit;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerPreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.DevicePluginGrpc;
import dev.holdfast.proto.deviceplugin.DevicePluginOptions;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.proto.deviceplugin.PreStartContainerRequest;
import dev.holdfast.proto.deviceplugin.PreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import dev.holdfast.proto.podresources.AllocatableResources;
import dev.holdfast.proto.podresources.Assignments;
import dev.holdfast.proto.podresources.ContainerAssignment;
import dev.holdfast.proto.podresources.ContainerDevices;
import dev.holdfast.proto.podresources.PodAssignment;
import dev.holdfast.proto.podresources.PodResourcesListerGrpc;
import dev.holdfast.proto.podresources.Query;
import io.grpc.Context;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * The kubelet's device manager on real sockets, with the connection handling of Kubernetes 1.25 to
 * 1.36: one client per resource name, which the end of any of that name's streams closes.
 */
public final class FakeKubelet implements AutoCloseable {
  private final Path pluginDir;
  private final Path podResourcesSocket;
  private final UnixRpc rpc = new UnixRpc();
  private final Map<String, ManagedChannel> clients = new ConcurrentHashMap<>();
  private final Map<String, ManagedChannel> endpoints = new ConcurrentHashMap<>();
  private final Map<String, DevicePluginOptions> options = new ConcurrentHashMap<>();
  private final Map<String, List<ListedDevice>> devices = new ConcurrentHashMap<>();
  private final Set<ManagedChannel> channels = ConcurrentHashMap.newKeySet();
  private final List<RegisterRequest> registrations = new CopyOnWriteArrayList<>();
  private final Map<String, Integer> lists = new ConcurrentHashMap<>();
  private final Map<String, ContainerDevices> held = new ConcurrentHashMap<>();
  private final Map<String, Object> checkpointEntries = new ConcurrentHashMap<>();
  private final Map<String, Consumer<List<ListedDevice>>> listeners = new ConcurrentHashMap<>();
  private final Set<String> finished = ConcurrentHashMap.newKeySet();
  private final AtomicInteger podLists = new AtomicInteger();
  private final List<Server> servers = new ArrayList<>();
  private volatile boolean ignoringLists;
  private volatile boolean refusing;

  /** It is not started yet. */
  public FakeKubelet(Path root) {
    pluginDir = root.resolve("device-plugins");
    podResourcesSocket = root.resolve("pod-resources/kubelet.sock");
    Unchecked.run(() -> {
      Files.createDirectories(pluginDir);
      Files.createDirectories(root.resolve("pod-resources"));
    });
  }

  public Path pluginDir() {
    return pluginDir;
  }

  public Path podResourcesSocket() {
    return podResourcesSocket;
  }

  /** Deletes every socket in its directory, as the kubelet does, and then listens. */
  public void start() {
    Unchecked.run(() -> {
      Directories.names(pluginDir).stream()
          .filter(
              name -> !name.equals(Checkpoint.FILE) && !Files.isDirectory(pluginDir.resolve(name)))
          .forEach(name -> Trees.delete(pluginDir.resolve(name)));
      servers.add(
          rpc.serve(pluginDir.resolve(SocketNames.KUBELET), new Registrations().bindService()));
      servers.add(rpc.serve(podResourcesSocket, new PodResources().bindService()));
    });
  }

  public void stop() {
    servers.forEach(server -> Unchecked.run(() -> server.shutdownNow().awaitTermination()));
    servers.clear();
    channels.forEach(channel ->
        Unchecked.run(() -> channel.shutdownNow().awaitTermination(10, TimeUnit.SECONDS)));
    channels.clear();
    clients.clear();
    endpoints.clear();
    devices.clear();
  }

  public void restart() {
    stop();
    start();
  }

  /** Drops the resource's connection and leaves every file. */
  public void cutStream(String resource) {
    requireNonNull(clients.get(resource)).shutdownNow();
  }

  /** Makes it open streams and ignore their lists, a fault that no re-registration repairs. */
  public void setIgnoringLists(boolean ignoringLists) {
    this.ignoringLists = ignoringLists;
  }

  public void setRefusing(boolean refusing) {
    this.refusing = refusing;
  }

  public List<ListedDevice> devices(String resource) {
    return devices.getOrDefault(resource, List.of());
  }

  public int healthy(String resource) {
    return (int) devices(resource).stream().filter(FakeKubelet::isHealthy).count();
  }

  public void onList(String resource, Consumer<List<ListedDevice>> listener) {
    listeners.put(resource, listener);
  }

  /** How many lists have arrived. */
  public int lists(String resource) {
    return lists.getOrDefault(resource, 0);
  }

  /** How many pod-resources List calls have arrived. */
  public int podLists() {
    return podLists.get();
  }

  public List<RegisterRequest> registrations(String resource) {
    return registrations.stream()
        .filter(request -> request.getResourceName().equals(resource))
        .toList();
  }

  /** Calls the newest registration, as the kubelet does for each container. */
  public ContainerAllocateResponse allocate(String resource, String... ids) {
    AllocateRequest request =
        AllocateRequest.newBuilder()
            .addContainers(ContainerAllocateRequest.newBuilder().addAllIds(List.of(ids)))
            .build();
    return DevicePluginGrpc.newBlockingStub(
            requireNonNull(endpoints.get(resource), "not registered"))
        .allocate(request)
        .getContainers(0);
  }

  /** Whether the resource has this many healthy devices and the first can be allocated. */
  public boolean serves(String resource, int count) {
    List<ListedDevice> healthy = devices(resource).stream().filter(FakeKubelet::isHealthy).toList();
    try {
      return healthy.size() == count
          && allocate(resource, healthy.getFirst().getId()).isInitialized();
    } catch (StatusRuntimeException e) {
      return false;
    }
  }

  /** Makes the checkpoint alone say that a pod has these devices, as for an init container. */
  public void holdUnlisted(String pod, String resource, Map<String, String> envs, String... ids) {
    checkpoint(pod, resource, ContainerAllocateResponse.newBuilder().putAllEnvs(envs).build(), ids);
  }

  /** Calls Allocate for a new pod, and keeps the answer. */
  @CanIgnoreReturnValue
  public ContainerAllocateResponse admit(String pod, String resource, String... ids) {
    ContainerAllocateResponse answer = allocate(resource, ids);
    hold(pod, resource, ids);
    checkpoint(pod, resource, answer, ids);
    return answer;
  }

  /** The kubelet gives both containers the same IDs. */
  public void admitWithInitContainer(String pod, String resource, String... ids) {
    checkpointEntries.put(
        pod + "/init", entry(pod, "init", resource, allocate(resource, ids), ids));
    admit(pod, resource, ids);
  }

  public DevicePluginOptions options(String resource) {
    return requireNonNull(options.get(resource));
  }

  /** Why a container with these devices may not start; empty if it may. */
  public Optional<String> refusesStart(String resource, String... ids) {
    try {
      if (options(resource).getPreStartRequired()) {
        var _ =
            DevicePluginGrpc.newBlockingStub(requireNonNull(endpoints.get(resource)))
                .preStartContainer(
                    PreStartContainerRequest.newBuilder().addAllIds(List.of(ids)).build());
      }
      return Optional.empty();
    } catch (StatusRuntimeException e) {
      return Optional.of(Text.cause(e));
    }
  }

  /** What the plugin prefers among these IDs. */
  public List<String> preferred(String resource, int size, String... available) {
    return DevicePluginGrpc.newBlockingStub(requireNonNull(endpoints.get(resource)))
        .getPreferredAllocation(
            PreferredAllocationRequest.newBuilder()
                .addContainers(
                    ContainerPreferredAllocationRequest.newBuilder()
                        .setSize(size)
                        .addAllAvailableIds(List.of(available)))
                .build())
        .getContainers(0)
        .getIdsList();
  }

  private void checkpoint(
      String pod, String resource, ContainerAllocateResponse reply, String... ids) {
    finished.remove(pod);
    checkpointEntries.put(pod, entry(pod, "main", resource, reply, ids));
    writeCheckpoint();
  }

  private static Object entry(
      String pod,
      String container,
      String resource,
      ContainerAllocateResponse reply,
      String... ids) {
    return Json.object()
        .with("PodUID", "uid-" + pod)
        .with("ContainerName", container)
        .with("ResourceName", resource)
        .with("DeviceIDs", Json.object().with("-1", List.of(ids)))
        .with("AllocResp", Base64.getEncoder().encodeToString(reply.toByteArray()));
  }

  /** Makes the checkpoint and the pod-resources API say that a pod has these devices. */
  public void hold(String pod, String resource, String... ids) {
    holdUnlisted(pod, resource, Map.of(), ids);
    held.put(
        pod,
        ContainerDevices.newBuilder()
            .setResourceName(resource)
            .addAllDeviceIds(List.of(ids))
            .build());
  }

  /**
   * The checkpoint keeps the pod until a List call has dropped it and a device list has arrived.
   */
  public void release(String pod) {
    held.remove(pod);
    finished.add(pod);
  }

  /** The sockets in its directory. */
  public List<String> sockets() {
    return Unchecked.get(() -> Directories.names(pluginDir)).stream()
        .filter(name -> name.endsWith(".sock"))
        .toList();
  }

  /** Adds a pod without devices to the pod-resources API. */
  public void addPod(String pod) {
    held.put(pod, ContainerDevices.getDefaultInstance());
  }

  @Override
  public void close() {
    stop();
    rpc.close();
  }

  private synchronized void writeCheckpoint() {
    Map<String, Object> healthy = new TreeMap<>();
    devices.forEach((resource, listed) ->
        healthy.put(
            resource,
            listed.stream().filter(FakeKubelet::isHealthy).map(ListedDevice::getId).toList()));
    String text =
        Json.compact(
            Json.object()
                .with(
                    "Data",
                    Json.object()
                        .with("PodDeviceEntries", checkpointEntries.values())
                        .with("RegisteredDevices", healthy)));
    Unchecked.run(
        () -> AtomicFiles.replace(pluginDir.resolve(Checkpoint.FILE), text, "rw-------", false));
  }

  private static boolean isHealthy(ListedDevice device) {
    return device.getHealth().equals("Healthy");
  }

  private void watch(String resource, ManagedChannel channel) {
    DevicePluginGrpc.newStub(channel)
        .listAndWatch(
            Empty.getDefaultInstance(),
            Calls.observe(
                list -> {
                  devices.put(resource, ignoringLists ? List.of() : list.getDevicesList());
                  lists.merge(resource, 1, Integer::sum);
                  listeners.getOrDefault(resource, _ -> {}).accept(list.getDevicesList());
                  writeCheckpoint();
                },
                _ -> {
                  ManagedChannel client = clients.remove(resource);
                  if (client != null) {
                    devices.computeIfPresent(
                        resource,
                        (_, listed) ->
                            listed.stream()
                                .map(device -> device.toBuilder().setHealth("Unhealthy").build())
                                .toList());
                    client.shutdownNow();
                  }
                  channels.remove(channel.shutdownNow());
                }));
  }

  private final class Registrations extends RegistrationGrpc.RegistrationImplBase {
    @Override
    public void register(RegisterRequest request, StreamObserver<Empty> call) {
      String resource = request.getResourceName();
      registrations.add(request);
      if (refusing) {
        call.onError(Status.UNKNOWN.withDescription("not today").asRuntimeException());
        return;
      }
      ManagedChannel channel = rpc.connect(pluginDir.resolve(request.getEndpoint()));
      channels.add(channel);
      clients.put(resource, channel);
      DevicePluginGrpc.newStub(channel)
          .getDevicePluginOptions(
              Empty.getDefaultInstance(),
              Calls.observe(
                  reply -> options.put(resource, reply),
                  status -> {
                    if (status.isOk()) {
                      endpoints.put(resource, channel);
                      // Outside this call's context, which ends with the reply.
                      Context.ROOT.run(() -> watch(resource, channel));
                      Calls.reply(call, Empty.getDefaultInstance());
                    } else {
                      clients.remove(resource);
                      channels.remove(channel.shutdownNow());
                      call.onError(
                          Status.UNKNOWN
                              .withDescription(
                                  "failed to get device plugin options: " + status.getDescription())
                              .asRuntimeException());
                    }
                  }));
    }
  }

  private final class PodResources extends PodResourcesListerGrpc.PodResourcesListerImplBase {
    @Override
    public void getAllocatableResources(Query request, StreamObserver<AllocatableResources> call) {
      AllocatableResources.Builder reply = AllocatableResources.newBuilder();
      devices.forEach((resource, listed) ->
          listed.stream()
              .filter(FakeKubelet::isHealthy)
              .forEach(device ->
                  reply.addDevices(
                      ContainerDevices.newBuilder()
                          .setResourceName(resource)
                          .addDeviceIds(device.getId()))));
      Calls.reply(call, reply.build());
    }

    @Override
    public void list(Query request, StreamObserver<Assignments> call) {
      podLists.incrementAndGet();
      checkpointEntries.keySet().removeIf(finished::remove);
      Assignments.Builder reply = Assignments.newBuilder();
      held.forEach((pod, given) ->
          reply.addPods(
              PodAssignment.newBuilder()
                  .setName(pod)
                  .setNamespace("default")
                  .addContainers(
                      ContainerAssignment.newBuilder().setName("main").addDevices(given))));
      Calls.reply(call, reply.build());
    }
  }
}
