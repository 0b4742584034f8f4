package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.plugin.model.Pool.Claim;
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

  /**
   * The devices of one container, init containers included.
   *
   * @param hardware the hardware behind those devices, named as in a {@link Claim}
   */
  record Held(String resource, List<String> ids, Set<String> hardware, String podUid) {
    /** Whether this container was given that device. */
    public boolean is(String otherResource, String id) {
      return resource.equals(otherResource) && ids.contains(id);
    }

    /** Names the pod for a message. */
    public String pod(List<PodDevices> named) {
      return named.stream()
          .filter(holding -> holding.ids().stream().anyMatch(id -> is(holding.resource(), id)))
          .findFirst()
          .map(holding -> "the pod " + holding.pod())
          .orElse("the pod with the UID " + podUid);
    }
  }

  /** Every device that may be in a container. Those of a finished pod can still be among them. */
  List<Held> held() throws IOException;

  /** The resources that have healthy devices, each with those of these IDs that it lists. */
  Map<String, Set<String>> listed(Set<String> ids) throws IOException;

  /** The pods that the kubelet can name now. One that is absent here may still hold its devices. */
  List<PodDevices> named();
}
