package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PodRef;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The pods whose containers cannot start again with their stored answers. Holdfast's plugin finds
 * those of its own pools. For another vendor's, only a device node that is gone can be seen.
 */
final class BlockedPods {
  private static final int MAX_PODS = 4;

  private final Evaluation eval;
  private final KubeletView.Holders holders;

  /** By pod UID, why it is blocked. */
  private final Map<String, String> causes = new TreeMap<>();

  private final Set<String> ofOtherVendors = new HashSet<>();

  BlockedPods(Evaluation eval) {
    this.eval = eval;
    holders = eval.observed.kubelet().holders();
    eval.observed.status().stream()
        .flatMap(plugin -> plugin.getFaultsList().stream())
        .forEach(fault -> causes.putAll(fault.getPodsMap()));
    for (KubeletView.Holder holder : holders.all()) {
      String resource = holder.resource();
      if (holder.goneNode().isPresent()
          && eval.isThirdParty(resource)
          && !eval.isStarting(resource)
          && !causes.containsKey(holder.podUid())) {
        causes.put(
            holder.podUid(), resource + " gave it " + holder.goneNode().get() + ", which is gone");
        ofOtherVendors.add(holder.podUid());
      }
    }
  }

  Set<String> uids() {
    return causes.keySet();
  }

  /**
   * The checkpoint keeps pods that have ended, so another vendor's counts only once it is listed.
   */
  boolean awaitsNames() {
    return !ofOtherVendors.isEmpty()
        && (holders.awaitsList() || eval.observed.kubelet().pods().isEmpty());
  }

  /** For the Node's event; empty if no pod is blocked. */
  Optional<String> describe() {
    List<String> others =
        holders.pods(holder -> ofOtherVendors.contains(holder.podUid())).stream()
            .map(pod -> "the pod " + pod.name() + ", because " + causes.get(pod.uid()))
            .toList();
    return Stream.concat(
            NodeRule.reported(eval, NodeFault.Kind.STALE_ALLOCATION).stream(),
            Stream.of("delete " + Text.some(others, MAX_PODS)).filter(_ -> !others.isEmpty()))
        .reduce((own, more) -> own + "; " + more);
  }

  Map<PodRef, String> sentences() {
    return holders.pods(holder -> causes.containsKey(holder.podUid())).stream()
        .collect(
            Collectors.toMap(
                pod -> pod,
                pod ->
                    "This pod cannot start a container again, because "
                        + causes.get(pod.uid())
                        + ". Delete the pod to have its devices allocated anew."));
  }
}
