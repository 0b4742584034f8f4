package dev.holdfast.plugin.pinning;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.plugin.core.deviceplugin.AnswerCodec;
import dev.holdfast.plugin.family.cpu.GrantedCpus;
import dev.holdfast.plugin.nri.RuntimeContainer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds what Allocate gave to the containers of one call. It reads the disk at most once, and
 * seldom.
 */
final class Grants {
  static final RuntimeContainer.Filter FILTER =
      new RuntimeContainer.Filter(GrantedCpus.ANNOTATION_PREFIX, GrantedCpus.VARIABLES);

  private record Key(String podUid, String container) {}

  private final Path pluginDir;
  private @Nullable Map<Key, GrantedCpus> stored;

  Grants(Path pluginDir) {
    this.pluginDir = pluginDir;
  }

  /** Fails if only the kubelet's checkpoint could tell, and that cannot be read. */
  GrantedCpus of(RuntimeContainer container) throws IOException {
    // CRI-O copies a pod's annotations to its containers, so these may be the pod's own words.
    boolean trusted = !container.pod().annotated();
    GrantedCpus annotated =
        container.annotations().values().stream()
            .filter(_ -> trusted)
            .map(GrantedCpus::inAnnotation)
            .reduce(GrantedCpus.NONE, GrantedCpus::plus);
    if (annotated.explains(container.variables())) {
      return annotated;
    }
    // The container has a CPU variable that no annotation explains. Either its CPUs were allocated
    // while pinning was off, or the pod has set the variable itself.
    return annotated.plus(
        stored().getOrDefault(new Key(container.pod().uid(), container.name()), GrantedCpus.NONE));
  }

  /** Unlike the pod-resources API, the checkpoint has init containers, and needs no kubelet. */
  private Map<Key, GrantedCpus> stored() throws IOException {
    if (stored == null) {
      Map<Key, GrantedCpus> read = new HashMap<>();
      for (Checkpoint.Entry entry : Checkpoint.allocations(pluginDir)) {
        GrantedCpus granted =
            GrantedCpus.inAnswer(
                entry.resource(), entry.ids().size(), AnswerCodec.of(entry).envs());
        read.merge(new Key(entry.podUid(), entry.container()), granted, GrantedCpus::plus);
      }
      stored = read;
    }
    return stored;
  }
}
