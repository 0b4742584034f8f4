package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.AllocatableReply;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.core.ownership.Held;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Reads the kubelet's checkpoint and asks its pod-resources API. Every method blocks. */
public final class KubeletRecords implements AllocatedDevices {
  private static final Duration DEADLINE = Duration.ofSeconds(1);

  /** The holders in one version of the checkpoint. */
  private record Parsed(Optional<String> identity, List<Held> held) {}

  private final Path pluginDir;
  private final UnixRpc rpc;
  private final Path podResourcesSocket;
  private final Function<Map<String, String>, List<Grant>> grantsIn;
  private volatile Parsed last = new Parsed(Optional.empty(), List.of());

  /** {@code grantsIn} finds the hardware that an answer's variables give. */
  public KubeletRecords(
      Path pluginDir,
      UnixRpc rpc,
      Path podResourcesSocket,
      Function<Map<String, String>, List<Grant>> grantsIn) {
    this.pluginDir = pluginDir;
    this.rpc = rpc;
    this.podResourcesSocket = podResourcesSocket;
    this.grantsIn = grantsIn;
  }

  /** Every scan and Allocate asks this, so the file is parsed only when it has changed. */
  @Override
  public List<Held> held() throws IOException {
    rpc.checkOffLoop();
    Path file = pluginDir.resolve(Checkpoint.FILE);
    Optional<String> identity = Directories.identity(file);
    Parsed known = last;
    if (identity.isPresent() && identity.equals(known.identity())) {
      return known.held();
    }
    List<Held> held = new ArrayList<>();
    for (Checkpoint.Entry entry : Checkpoint.allocations(pluginDir)) {
      held.add(holder(entry));
    }
    // The entries have no fixed order either.
    held.sort(
        Comparator.comparing(Held::podUid)
            .thenComparing(Held::container)
            .thenComparing(Held::resource));
    // The same list again makes the next comparison with it free.
    known = new Parsed(identity, held.equals(known.held()) ? known.held() : List.copyOf(held));
    last = known;
    return known.held();
  }

  private Held holder(Checkpoint.Entry entry) throws IOException {
    ContainerAllocation answer = AnswerCodec.of(entry);
    List<Grant> named = new ArrayList<>(grantsIn.apply(answer.envs()));
    for (String name : answer.cdiDevices()) {
      String device = name.substring(name.indexOf('=') + 1);
      named.add(new Grant(name, Grant.Kind.SHARED, List.of(), List.of(device)));
    }
    // The kubelet writes the IDs in a new order each time.
    List<String> ids = entry.ids().stream().sorted().toList();
    return new Held(
        entry.podUid(), entry.container(), entry.resource(), ids, answer.devices(), named);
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
  public Optional<Map<String, HealthyIds>> healthyIds() {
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
