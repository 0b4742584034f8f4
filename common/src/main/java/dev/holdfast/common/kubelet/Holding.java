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

/** Devices of one resource that the kubelet has given to one container. */
public record Holding(String resource, List<String> ids, String pod, String container) {
  private static final Duration DEADLINE = Duration.ofSeconds(2);

  /** Asks the kubelet's pod-resources API. Not for the event loop. */
  public static List<Holding> list(UnixRpc rpc, Path socket) throws IOException {
    ManagedChannel channel = rpc.connect(socket);
    try {
      Assignments reply =
          PodResourcesListerGrpc.newBlockingStub(channel)
              .withDeadlineAfter(DEADLINE)
              .list(Query.getDefaultInstance());
      List<Holding> holdings = new ArrayList<>();
      for (PodAssignment pod : reply.getPodsList()) {
        for (ContainerAssignment container : pod.getContainersList()) {
          Map<String, SortedSet<String>> byResource = new TreeMap<>();
          for (ContainerDevices devices : container.getDevicesList()) {
            byResource
                .computeIfAbsent(devices.getResourceName(), _ -> new TreeSet<>())
                .addAll(devices.getDeviceIdsList());
          }
          byResource.forEach((resource, ids) ->
              holdings.add(
                  new Holding(
                      resource,
                      List.copyOf(ids),
                      pod.getNamespace() + "/" + pod.getName(),
                      container.getName())));
        }
      }
      return holdings;
    } catch (StatusRuntimeException e) {
      throw new IOException("no answer on " + socket + " (" + Text.cause(e) + ")");
    } finally {
      channel.shutdownNow();
    }
  }
}
