package dev.holdfast.testkit;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.nri.ConfigureResponse;
import dev.holdfast.proto.nri.Container;
import dev.holdfast.proto.nri.ContainerRequest;
import dev.holdfast.proto.nri.ContainerUpdate;
import dev.holdfast.proto.nri.CreateContainerResponse;
import dev.holdfast.proto.nri.LinuxContainer;
import dev.holdfast.proto.nri.LinuxCpu;
import dev.holdfast.proto.nri.LinuxResources;
import dev.holdfast.proto.nri.Microseconds;
import dev.holdfast.proto.nri.PodSandbox;
import dev.holdfast.proto.nri.RegisterPluginRequest;
import dev.holdfast.proto.nri.SynchronizeRequest;
import dev.holdfast.proto.nri.SynchronizeResponse;
import dev.holdfast.proto.nri.TtrpcRequest;
import dev.holdfast.proto.nri.TtrpcResponse;
import dev.holdfast.proto.nri.UpdateContainerResponse;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A container runtime's NRI socket, as containerd 1.7 behaves on it: it registers one plugin at a
 * time, drops one that sends a frame over 4096 bytes, and fails a container whose cpuset two
 * plugins set.
 */
public final class FakeRuntime implements AutoCloseable {
  private static final int PIECE = 4096;

  private final Path socket;
  private final Map<String, PodSandbox> pods = new LinkedHashMap<>();
  private final Map<String, Container> containers = new LinkedHashMap<>();
  private final List<Plugin> plugins = new ArrayList<>();
  private final List<String> updated = new ArrayList<>();
  private @Nullable ServerSocketChannel server;
  private int registrations;
  private int containersPerPart = Integer.MAX_VALUE;
  private boolean ignoringUpdates;

  public FakeRuntime(Path socket) {
    this.socket = socket;
  }

  public synchronized void start() {
    ServerSocketChannel listening =
        Unchecked.get(() -> {
          Files.deleteIfExists(socket);
          return ServerSocketChannel.open(StandardProtocolFamily.UNIX)
              .bind(UnixDomainSocketAddress.of(socket));
        });
    server = listening;
    Thread.ofPlatform().name("runtime").daemon().start(() -> accept(listening));
  }

  /** Its containers keep running. */
  @Override
  public synchronized void close() {
    if (server != null) {
      Unchecked.run(server::close);
    }
    plugins.forEach(Plugin::close);
    plugins.clear();
  }

  /** As newer runtimes do with a large Synchronize. */
  public synchronized void splitSynchronize(int perPart) {
    containersPerPart = perPart;
  }

  public synchronized void setIgnoringUpdates(boolean ignoring) {
    ignoringUpdates = ignoring;
  }

  /** The plugins that are connected. */
  public synchronized int plugins() {
    plugins.removeIf(plugin -> !plugin.isOpen());
    return plugins.size();
  }

  public synchronized int registrations() {
    return registrations;
  }

  /** The containers that Synchronize has updated, once for each time. */
  public synchronized List<String> updated() {
    return List.copyOf(updated);
  }

  public synchronized LinuxCpu cpu(String pod) {
    return requireNonNull(containers.get(pod)).getLinux().getResources().getCpu();
  }

  /** A pod as {@link FakeKubelet} names it. */
  public static PodSandbox.Builder pod(String name) {
    return PodSandbox.newBuilder()
        .setId("sandbox-" + name)
        .setName(name)
        .setNamespace("default")
        .setUid("uid-" + name);
  }

  /**
   * The pod's container, with what the kubelet passes on from these answers. Its ID is the pod's
   * name.
   */
  public static Container.Builder container(String pod, ContainerAllocateResponse... answers) {
    Container.Builder container =
        Container.newBuilder()
            .setId(pod)
            .setPodSandboxId("sandbox-" + pod)
            .setName("main")
            .setState(Container.State.RUNNING);
    for (ContainerAllocateResponse answer : answers) {
      container.putAllAnnotations(answer.getAnnotationsMap());
      answer.getEnvsMap().forEach((name, value) -> container.addEnv(name + "=" + value));
    }
    return container;
  }

  public static LinuxResources resources(String cpus, long quota) {
    return LinuxResources.newBuilder()
        .setCpu(
            LinuxCpu.newBuilder().setCpus(cpus).setQuota(Microseconds.newBuilder().setValue(quota)))
        .build();
  }

  /** Returns its cpuset. */
  @CanIgnoreReturnValue
  public String run(String pod, ContainerAllocateResponse... answers) {
    return run(pod(pod), container(pod, answers));
  }

  /** Returns its cpuset, or throws if the creation fails. */
  @CanIgnoreReturnValue
  public synchronized String run(PodSandbox.Builder pod, Container.Builder container) {
    boolean adjusted = false;
    for (Plugin plugin : List.copyOf(plugins)) {
      ContainerRequest request =
          ContainerRequest.newBuilder().setPod(pod).setContainer(container).build();
      CreateContainerResponse reply =
          plugin.callOrDrop("CreateContainer", request, CreateContainerResponse.parser());
      if (reply.hasAdjustment()) {
        if (adjusted) {
          throw new IllegalStateException("two plugins have set the CPUs of " + container.getId());
        }
        adjusted = true;
        merge(container, reply.getAdjustment().getLinux().getResources());
      }
    }
    pods.put(pod.getId(), pod.build());
    containers.put(container.getId(), container.build());
    return cpu(container.getId()).getCpus();
  }

  public synchronized void runUnasked(String pod) {
    pods.put(pod(pod).getId(), pod(pod).build());
    containers.put(pod, container(pod).build());
  }

  /** As the kubelet's UpdateContainerResources. */
  public synchronized void update(String pod, LinuxResources wanted) {
    Container.Builder container = requireNonNull(containers.get(pod)).toBuilder();
    LinuxResources.Builder resources = wanted.toBuilder();
    for (Plugin plugin : List.copyOf(plugins)) {
      ContainerRequest request =
          ContainerRequest.newBuilder()
              .setPod(pod(pod))
              .setContainer(container)
              .setResources(resources)
              .build();
      plugin
          .callOrDrop("UpdateContainer", request, UpdateContainerResponse.parser())
          .getUpdatesList()
          .forEach(update -> resources.mergeFrom(update.getLinux().getResources()));
    }
    merge(container, resources.build());
    containers.put(pod, container.build());
  }

  /** Makes a created container run, and returns how many updates there have been until then. */
  public synchronized int startCreated(String pod) {
    containers.put(
        pod,
        requireNonNull(containers.get(pod)).toBuilder().setState(Container.State.RUNNING).build());
    return updated.size();
  }

  /** The bytes of one call from the runtime, in one outer frame. */
  public static byte[] frame(int stream, String method, MessageLite payload) {
    byte[] body =
        TtrpcRequest.newBuilder()
            .setService("nri.pkg.api.v1alpha1.Plugin")
            .setMethod(method)
            .setPayload(payload.toByteString())
            .build()
            .toByteArray();
    return ByteBuffer.allocate(18 + body.length)
        .putInt(1)
        .putInt(10 + body.length)
        .putInt(body.length)
        .putInt(stream)
        .put((byte) 1)
        .put((byte) 0)
        .put(body)
        .array();
  }

  private static void merge(Container.Builder container, LinuxResources change) {
    LinuxCpu.Builder cpu = change.getCpu().toBuilder();
    if (cpu.getCpus().isEmpty()) {
      cpu.clearCpus();
    }
    container.mergeLinux(
        LinuxContainer.newBuilder().setResources(LinuxResources.newBuilder().setCpu(cpu)).build());
  }

  private void accept(ServerSocketChannel listening) {
    while (listening.isOpen()) {
      try {
        Plugin plugin = new Plugin(listening.accept());
        register(plugin, listening);
      } catch (IOException e) {
        // It has been stopped, or the plugin has gone.
      }
    }
  }

  private synchronized void register(Plugin plugin, ServerSocketChannel listening)
      throws IOException {
    plugins.add(plugin);
    TtrpcRequest request = TtrpcRequest.parseFrom(plugin.read(2));
    ConfigureResponse events =
        plugin.call("Configure", ContainerRequest.getDefaultInstance(), ConfigureResponse.parser());
    if (!listening.isOpen()
        || !request.getMethod().equals("RegisterPlugin")
        || !RegisterPluginRequest.parseFrom(request.getPayload()).getIndex().matches("[0-9]{2}")
        || events.getEvents() != (1 << 3 | 1 << 7)) {
      plugin.close();
      return;
    }
    List<Container> rest = List.copyOf(containers.values());
    SynchronizeRequest.Builder part = SynchronizeRequest.newBuilder().addAllPods(pods.values());
    for (; rest.size() > containersPerPart; rest = rest.subList(containersPerPart, rest.size())) {
      SynchronizeResponse reply =
          plugin.call(
              "Synchronize",
              part.addAllContainers(rest.subList(0, containersPerPart)).setMore(true).build(),
              SynchronizeResponse.parser());
      if (!reply.getMore() || reply.getUpdatesCount() > 0) {
        plugin.close();
      }
      part.clear();
    }
    for (ContainerUpdate update :
        plugin
            .call("Synchronize", part.addAllContainers(rest).build(), SynchronizeResponse.parser())
            .getUpdatesList()) {
      Container.Builder container =
          requireNonNull(containers.get(update.getContainerId())).toBuilder();
      merge(
          container,
          ignoringUpdates ? LinuxResources.getDefaultInstance() : update.getLinux().getResources());
      containers.put(container.getId(), container.build());
      updated.add(container.getId());
    }
    registrations++;
  }

  private static final class Plugin {
    private final SocketChannel channel;
    private final DataInputStream in;
    private int stream = -1;

    Plugin(SocketChannel channel) {
      this.channel = channel;
      this.in = new DataInputStream(Channels.newInputStream(channel));
    }

    /** Between calls a plugin sends nothing, so any result of a read is its end. */
    boolean isOpen() {
      try {
        channel.configureBlocking(false);
        boolean open = channel.read(ByteBuffer.allocate(1)) == 0;
        channel.configureBlocking(true);
        return open;
      } catch (IOException e) {
        return false;
      }
    }

    <T> T callOrDrop(String method, MessageLite request, Parser<T> parser) {
      try {
        return call(method, request, parser);
      } catch (IOException e) {
        close();
        return Unchecked.get(() -> parser.parseFrom(new byte[0]));
      }
    }

    <T> T call(String method, MessageLite request, Parser<T> parser) throws IOException {
      stream += 2;
      Channels.newOutputStream(channel).write(frame(stream, method, request));
      TtrpcResponse response = TtrpcResponse.parseFrom(read(1));
      if (response.getStatus().getCode() != 0) {
        throw new IllegalStateException(response.getStatus().getMessage());
      }
      return parser.parseFrom(response.getPayload());
    }

    byte[] read(int wantedChannel) throws IOException {
      ByteArrayOutputStream message = new ByteArrayOutputStream();
      long expected = Long.MAX_VALUE;
      while (message.size() < expected) {
        int found = in.readInt();
        int length = in.readInt();
        if (found != wantedChannel || length > PIECE) {
          close();
          throw new IOException("found " + length + " bytes on channel " + found);
        }
        message.write(in.readNBytes(length));
        expected = 10L + ByteBuffer.wrap(message.toByteArray()).getInt();
      }
      return Arrays.copyOfRange(message.toByteArray(), 10, message.size());
    }

    void close() {
      Unchecked.run(channel::close);
    }
  }
}
