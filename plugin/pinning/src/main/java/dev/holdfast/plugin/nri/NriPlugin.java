package dev.holdfast.plugin.nri;

import com.google.protobuf.CodedInputStream;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.nri.ConfigureResponse;
import dev.holdfast.proto.nri.ContainerAdjustment;
import dev.holdfast.proto.nri.ContainerUpdate;
import dev.holdfast.proto.nri.CreateContainerResponse;
import dev.holdfast.proto.nri.LinuxAdjustment;
import dev.holdfast.proto.nri.LinuxUpdate;
import dev.holdfast.proto.nri.RegisterPluginRequest;
import dev.holdfast.proto.nri.SynchronizeResponse;
import dev.holdfast.proto.nri.TtrpcRequest;
import dev.holdfast.proto.nri.TtrpcResponse;
import dev.holdfast.proto.nri.UpdateContainerResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;

/** Speaks the plugin's side of one NRI connection. */
public final class NriPlugin {
  private static final String NAME = "holdfast";
  // Late, so that it sees what other plugins have set.
  private static final String INDEX = "90";
  private static final int CREATE_AND_UPDATE_EVENTS = 0x88;

  /** Decides on the containers. The runtime waits for each call, by default for 2 s. */
  public interface Handler {
    RuntimeContainer.Filter filter();

    /** Returns the changes to existing containers, by ID. It is called once on each connection. */
    Map<String, CpuSettings> synchronize(List<RuntimeContainer> containers);

    CpuSettings create(RuntimeContainer container) throws Refusal;

    /** Returns what to apply over the {@code requested} settings. */
    CpuSettings update(RuntimeContainer container, CpuSettings requested);
  }

  /** Fails a container's creation. The kubelet shows the message in an event, and tries again. */
  public static final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    public Refusal(String message) {
      super(message);
    }
  }

  private final Handler handler;
  private final Ttrpc ttrpc;
  private ContainerReader existing;
  private boolean synchronizedOnce;

  public NriPlugin(InputStream in, OutputStream out, Handler handler) {
    this.handler = handler;
    this.ttrpc = new Ttrpc(new Multiplexer(in, out));
    this.existing = new ContainerReader(handler.filter());
  }

  /**
   * Registers, and returns once Synchronize is answered. That is the only way to change a running
   * container: the plugin's own call, UpdateContainers, can deadlock containerd.
   */
  public void register() throws IOException {
    ttrpc.call(
        TtrpcRequest.newBuilder()
            .setService("nri.pkg.api.v1alpha1.Runtime")
            .setMethod("RegisterPlugin")
            .setPayload(
                RegisterPluginRequest.newBuilder()
                    .setName(NAME)
                    .setIndex(INDEX)
                    .build()
                    .toByteString())
            .build());
    while (!synchronizedOnce) {
      ttrpc.serveNext(this::answer);
    }
  }

  /** Answers calls until the connection fails. */
  public void serve() throws IOException {
    while (true) {
      ttrpc.serveNext(this::answer);
    }
  }

  private TtrpcResponse answer(String method, CodedInputStream payload) throws IOException {
    return switch (method) {
      case "Configure" ->
          Ttrpc.reply(ConfigureResponse.newBuilder().setEvents(CREATE_AND_UPDATE_EVENTS).build());
      case "Synchronize" -> Ttrpc.reply(synchronize(payload));
      case "CreateContainer" -> create(read(payload));
      case "UpdateContainer" -> Ttrpc.reply(update(read(payload)));
      case "Shutdown", "StateChange" -> Ttrpc.reply(ConfigureResponse.getDefaultInstance());
      default -> Ttrpc.failure(Ttrpc.UNIMPLEMENTED, "holdfast has no method " + Text.quote(method));
    };
  }

  private ContainerReader read(CodedInputStream payload) throws IOException {
    ContainerReader request = new ContainerReader(handler.filter());
    request.read(payload);
    return request;
  }

  private SynchronizeResponse synchronize(CodedInputStream payload) throws IOException {
    SynchronizeResponse.Builder response = SynchronizeResponse.newBuilder();
    existing.read(payload);
    if (existing.hasMore()) {
      return response.setMore(true).build();
    }
    handler
        .synchronize(existing.containers())
        .forEach((id, change) -> response.addUpdates(toUpdate(id, change)));
    existing = new ContainerReader(handler.filter());
    synchronizedOnce = true;
    return response.build();
  }

  private TtrpcResponse create(ContainerReader request) {
    CreateContainerResponse.Builder response = CreateContainerResponse.newBuilder();
    try {
      for (RuntimeContainer container : request.containers()) {
        CpuSettings change = handler.create(container);
        if (!change.equals(CpuSettings.NONE)) {
          response.setAdjustment(
              ContainerAdjustment.newBuilder()
                  .setLinux(LinuxAdjustment.newBuilder().setResources(change.toResources())));
        }
      }
      return Ttrpc.reply(response.build());
    } catch (Refusal e) {
      return Ttrpc.failure(Ttrpc.FAILED_PRECONDITION, "holdfast: " + e.getMessage());
    }
  }

  private UpdateContainerResponse update(ContainerReader request) {
    UpdateContainerResponse.Builder response = UpdateContainerResponse.newBuilder();
    for (RuntimeContainer container : request.containers()) {
      CpuSettings change = handler.update(container, request.requested());
      if (!change.equals(CpuSettings.NONE)) {
        response.addUpdates(toUpdate(container.id(), change));
      }
    }
    return response.build();
  }

  /** A container may stop before its update, which must not hold up the others. */
  private static ContainerUpdate toUpdate(String id, CpuSettings change) {
    return ContainerUpdate.newBuilder()
        .setContainerId(id)
        .setLinux(LinuxUpdate.newBuilder().setResources(change.toResources()))
        .setIgnoreFailure(true)
        .build();
  }
}
