package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.kubelet.AllocatableReply;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.inventory.AllocatedDevices.Held;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Reads the kubelet's checkpoint and asks its pod-resources API. Every method blocks. */
public record KubeletRecords(
    Path pluginDir,
    UnixRpc rpc,
    Path podResourcesSocket,
    Function<Map<String, String>, List<String>> hardwareIn)
    implements AllocatedDevices {
  private static final Duration DEADLINE = Duration.ofSeconds(1);

  /** A VF's ID is its address. For other hardware, the stored answer tells what was given. */
  @Override
  public List<Held> held() throws IOException {
    rpc.checkOffLoop();
    List<Held> held = new ArrayList<>();
    for (Checkpoint.Entry entry : Checkpoint.allocations(pluginDir)) {
      Set<String> hardware = new HashSet<>(entry.ids());
      hardware.addAll(hardwareIn.apply(AnswerCodec.of(entry).envs()));
      held.add(new Held(entry.resource(), entry.ids(), hardware, entry.podUid()));
    }
    return held;
  }

  @Override
  public Map<String, Set<String>> listed(Set<String> ids) throws IOException {
    rpc.checkOffLoop();
    return Checkpoint.listed(pluginDir, ids);
  }

  @Override
  public List<PodDevices> named() {
    try {
      return PodList.ask(rpc, podResourcesSocket).devices();
    } catch (IOException e) {
      return List.of();
    }
  }

  /** What the kubelet lists now; empty if it cannot be asked. */
  Optional<Map<String, HealthyIds>> healthyIds() {
    rpc.checkOffLoop();
    ManagedChannel channel = rpc.connect(podResourcesSocket);
    try {
      return Optional.of(AllocatableReply.ask(channel, DEADLINE).healthyIds());
    } catch (StatusRuntimeException e) {
      return Optional.empty();
    } finally {
      channel.shutdownNow();
    }
  }
}
