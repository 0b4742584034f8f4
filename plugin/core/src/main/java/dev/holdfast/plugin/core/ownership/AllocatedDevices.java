package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Reads what the kubelet has recorded about every plugin's devices. The calls may block, so the
 * event loop must not make them.
 */
public interface AllocatedDevices {
  /** For {@code check}, which asks no kubelet. */
  AllocatedDevices NONE =
      new AllocatedDevices() {
        @Override
        public List<Held> held() {
          return List.of();
        }

        @Override
        public Map<String, Set<String>> listed(Set<String> ids) {
          return Map.of();
        }

        @Override
        public List<PodDevices> named() {
          return List.of();
        }
      };

  /** Every device that may be in a container. Those of a finished pod can still be among them. */
  List<Held> held() throws IOException;

  /** The resources that have healthy devices, each with those of these IDs that it lists. */
  Map<String, Set<String>> listed(Set<String> ids) throws IOException;

  /** The pods that the kubelet can name now. One that is absent here may still hold its devices. */
  List<PodDevices> named();
}
