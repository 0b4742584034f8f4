package dev.holdfast.common.kubelet;

import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.podresources.Assignments;
import dev.holdfast.proto.podresources.ContainerAssignment;
import dev.holdfast.proto.podresources.ContainerDevices;
import dev.holdfast.proto.podresources.PodAssignment;
import dev.holdfast.proto.podresources.PodResourcesListerGrpc;
import dev.holdfast.proto.podresources.Query;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The pods that the kubelet knows, as namespace/name, and their devices. It leaves out init
 * containers, and is empty after a kubelet restart until the API server has answered.
 */
public record PodList(List<String> pods, List<PodDevices> devices) {
  /** Devices of one resource that the kubelet has given to one container. */
  public record PodDevices(String resource, List<String> ids, String pod, String container) {}

  private static final Duration DEADLINE = Duration.ofSeconds(2);

  /** Asks the kubelet's pod-resources API. */
  public static PodList ask(UnixRpc rpc, Path socket) throws IOException {
    rpc.checkOffLoop();
    ManagedChannel channel = rpc.connect(socket);
    try {
      Assignments reply =
          PodResourcesListerGrpc.newBlockingStub(channel)
              .withDeadlineAfter(DEADLINE)
              .list(Query.getDefaultInstance());
      List<String> pods = new ArrayList<>();
      List<PodDevices> all = new ArrayList<>();
      for (PodAssignment pod : reply.getPodsList()) {
        String name = pod.getNamespace() + "/" + pod.getName();
        pods.add(name);
        for (ContainerAssignment container : pod.getContainersList()) {
          Map<String, SortedSet<String>> byResource = new TreeMap<>();
          for (ContainerDevices devices : container.getDevicesList()) {
            byResource
                .computeIfAbsent(devices.getResourceName(), _ -> new TreeSet<>())
                .addAll(devices.getDeviceIdsList());
          }
          byResource.forEach((resource, ids) ->
              all.add(new PodDevices(resource, List.copyOf(ids), name, container.getName())));
        }
      }
      return new PodList(pods, all);
    } catch (StatusRuntimeException e) {
      throw new IOException("no answer on " + socket + " (" + Text.cause(e) + ")");
    } finally {
      channel.shutdownNow();
    }
  }
}
