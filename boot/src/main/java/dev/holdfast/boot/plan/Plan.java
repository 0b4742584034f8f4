package dev.holdfast.boot.plan;

import dev.holdfast.boot.plan.Holdings.Holder;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.vendor.SocketEntry;
import dev.holdfast.plugin.core.deviceplugin.AnswerCodec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The resources to cover, and what to list for each.
 *
 * @param listings those that pods hold come first, because only their lists race the kubelet
 * @param uncovered the resources that pods hold, and that have no listing
 */
public record Plan(List<Listing> listings, List<String> uncovered) {
  private static final Logger LOG = LoggerFactory.getLogger(Plan.class);

  /** Fails on a checkpoint that it cannot trust. */
  public static Plan read(
      Path pluginDir, OwnPools own, List<SocketEntry> vendors, Path deviceInfoDir)
      throws IOException {
    Map<String, List<Holder>> held = holders(pluginDir, own.pods());
    Map<String, HealthyIds> lastLists = Checkpoint.healthyIds(pluginDir);
    Map<String, Listing> listings = new TreeMap<>();
    for (SocketEntry vendor : vendors) {
      String name = vendor.resource();
      Holdings holdings = new Holdings(name, held.getOrDefault(name, List.of()), List.of());
      boolean same = Listing.healthyIds(holdings.devices()).equals(lastLists.get(name));
      listings.put(name, holdings.listing(Optional.of(vendor), same, deviceInfoDir));
    }
    for (Map.Entry<String, OwnPools.Stored> pool : own.read().entrySet()) {
      String name = pool.getKey();
      OwnPools.Pod pod = pool.getValue().pod();
      boolean inDoubt = pod == OwnPools.Pod.STOPPED;
      if (pod == OwnPools.Pod.DELETED) {
        LOG.info(
            "{}: not listed, because the Holdfast pod that served it has been deleted",
            Text.quote(name));
      } else if (!inDoubt || (held.containsKey(name) && !listings.containsKey(name))) {
        Holdings holdings =
            new Holdings(name, held.getOrDefault(name, List.of()), pool.getValue().offers());
        try {
          listings.put(name, holdings.listing(Optional.empty(), inDoubt, deviceInfoDir));
        } catch (IllegalArgumentException e) {
          LOG.warn("Carrying on without the stored pool {}: {}", Text.quote(name), Text.cause(e));
        }
      }
    }
    listings.values().removeIf(listing -> listing.devices().size() == 0);
    return new Plan(
        listings.values().stream()
            .sorted(Comparator.comparing(listing -> listing.podUids().isEmpty()))
            .toList(),
        held.keySet().stream().filter(name -> !listings.containsKey(name)).toList());
  }

  /**
   * The checkpoint keeps a pod that has ended. To list that pod's devices would only draw new pods,
   * for which there may be no answer.
   */
  private static Map<String, List<Holder>> holders(Path pluginDir, PodDirectories pods)
      throws IOException {
    Map<String, List<Holder>> held = new TreeMap<>();
    for (Checkpoint.Entry entry : Checkpoint.allocations(pluginDir)) {
      if (entry.podUid().isEmpty()
          || entry.resource().isEmpty()
          || entry.ids().isEmpty()
          || !entry.idsByNumaNode().keySet().stream()
              .allMatch(node -> node.matches("-1|[0-9]{1,9}"))) {
        throw new IOException(
            "an entry of PodDeviceEntries has a format that this Holdfast does not know");
      }
      Holder holder = new Holder(entry, AnswerCodec.of(entry));
      if (!pods.hasEnded(entry.podUid())) {
        held.computeIfAbsent(entry.resource(), _ -> new ArrayList<>()).add(holder);
      }
    }
    return held;
  }
}
