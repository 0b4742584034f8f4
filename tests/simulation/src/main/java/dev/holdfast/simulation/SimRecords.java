package dev.holdfast.simulation;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.core.ownership.Held;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The model kubelet's checkpoint and list of pods, as one pod can read them. */
record SimRecords(SimPod pod) implements AllocatedDevices {
  @Override
  public List<Held> held() throws IOException {
    return trustsTheList() ? pod.installation.node.kubelet.checkpoint.list() : checkpoint().held();
  }

  @Override
  public Map<String, Set<String>> listed(Set<String> ids) throws IOException {
    return trustsTheList() ? Map.of() : checkpoint().listed();
  }

  @Override
  public List<PodDevices> named() {
    if (pod.installation.node.askKubelet().isPresent()) {
      pod.installation.node.kubelet.checkpoint.dropFinished();
    }
    return List.of();
  }

  private boolean trustsTheList() {
    return pod.installation.node.flaw == Flaw.TRUSTS_THE_LIST;
  }

  private ModelCheckpoint checkpoint() throws IOException {
    if (pod.defect == SimPod.Defect.WRONG_KUBELET_DIRECTORY) {
      throw new IOException("no such file");
    }
    return pod.installation.node.kubelet.checkpoint;
  }
}
