package dev.holdfast.plugin.nri;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Parser;
import com.google.protobuf.WireFormat;
import dev.holdfast.proto.nri.Container;
import dev.holdfast.proto.nri.ContainerRequest;
import dev.holdfast.proto.nri.LinuxResources;
import dev.holdfast.proto.nri.PodSandbox;
import dev.holdfast.proto.nri.SynchronizeRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Collects the containers of one request, or of the parts of a split Synchronize. It parses one at
 * a time and keeps little of each, so its memory does not follow the request's size.
 */
final class ContainerReader {
  private static final Logger LOG = LoggerFactory.getLogger(ContainerReader.class);
  // By default Linux starts no program with more arguments and variables than this.
  private static final int MAX_ITEM = 2 << 20;
  // Enough for about 5,000 containers, each in a pod of its own.
  private static final int MAX_KEPT = 6 << 20;
  private static final int OBJECT_SIZE = 200;

  private record Unjoined(String podId, Function<RuntimeContainer.Pod, RuntimeContainer> inPod) {}

  private final RuntimeContainer.Filter filter;
  private final Map<String, RuntimeContainer.Pod> pods = new HashMap<>();
  private final List<Unjoined> containers = new ArrayList<>();
  private CpuSettings requested = CpuSettings.NONE;
  private boolean more;
  private long kept;

  ContainerReader(RuntimeContainer.Filter filter) {
    this.filter = filter;
  }

  /** Every request with containers has them, and their pods, under the same field numbers. */
  void read(CodedInputStream in) throws IOException {
    more = false;
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      if (Ttrpc.isDelimited(tag, ContainerRequest.POD_FIELD_NUMBER)) {
        add(item(in, PodSandbox.parser()));
      } else if (Ttrpc.isDelimited(tag, ContainerRequest.CONTAINER_FIELD_NUMBER)) {
        add(item(in, Container.parser()));
      } else if (Ttrpc.isDelimited(tag, ContainerRequest.RESOURCES_FIELD_NUMBER)) {
        requested = CpuSettings.of(item(in, LinuxResources.parser()));
      } else if (WireFormat.getTagFieldNumber(tag) == SynchronizeRequest.MORE_FIELD_NUMBER) {
        more = in.readBool();
      } else {
        in.skipField(tag);
      }
    }
  }

  /** Leaves out a container whose pod is not known, because its annotations cannot be judged. */
  List<RuntimeContainer> containers() {
    return containers.stream()
        .flatMap(container ->
            Optional.ofNullable(pods.get(container.podId())).map(container.inPod()).stream())
        .toList();
  }

  /** The settings that UpdateContainer is about to apply. */
  CpuSettings requested() {
    return requested;
  }

  /** Whether another part of this Synchronize follows. */
  boolean hasMore() {
    return more;
  }

  private void add(PodSandbox pod) throws IOException {
    String name = pod.getNamespace() + "/" + pod.getName();
    count(List.of(pod.getId(), name, pod.getUid()));
    pods.put(
        pod.getId(),
        new RuntimeContainer.Pod(name, pod.getUid(), !wanted(pod.getAnnotationsMap()).isEmpty()));
  }

  private void add(Container container) throws IOException {
    if (container.getId().isEmpty() || container.getState() == Container.State.STOPPED) {
      return;
    }
    String id = container.getId();
    String name = container.getName();
    boolean started =
        container.getState() == Container.State.RUNNING
            || container.getState() == Container.State.PAUSED;
    Map<String, String> annotations = wanted(container.getAnnotationsMap());
    Set<String> variables =
        filter.variables().stream()
            .filter(variable ->
                container.getEnvList().stream().anyMatch(entry -> entry.startsWith(variable + "=")))
            .collect(Collectors.toUnmodifiableSet());
    CpuSettings cpu = CpuSettings.of(container.getLinux().getResources());
    count(List.of(id, name, container.getPodSandboxId(), cpu.cpus()));
    for (Map.Entry<String, String> annotation : annotations.entrySet()) {
      count(List.of(annotation.getKey(), annotation.getValue()));
    }
    containers.add(
        new Unjoined(
            container.getPodSandboxId(),
            pod -> new RuntimeContainer(id, name, pod, started, annotations, variables, cpu)));
  }

  private Map<String, String> wanted(Map<String, String> annotations) {
    return annotations.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(filter.annotationPrefix()))
        .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  private void count(List<String> texts) throws IOException {
    kept += OBJECT_SIZE + texts.stream().mapToLong(String::length).sum();
    if (kept > MAX_KEPT) {
      throw new IOException("the runtime lists more containers than fit in memory");
    }
  }

  /** Returns an empty message in place of one that is too large. */
  private static <T> T item(CodedInputStream in, Parser<T> parser) throws IOException {
    int length = in.readRawVarint32();
    if (length > MAX_ITEM) {
      in.skipRawBytes(length);
      LOG.warn("A container is not pinned, because its description takes {} bytes", length);
      return parser.parseFrom(ByteString.EMPTY);
    }
    return parser.parseFrom(in.readRawBytes(length));
  }
}
