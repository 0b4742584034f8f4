package dev.holdfast.boot.plan;

import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.vendor.SocketEntry;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.reboot.StoredPools.Offer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What is known of one resource's devices. The offers have the free ones too, for the pods that
 * were bound while the node was down.
 */
record Holdings(String resource, List<Holder> holders, List<Offer> offers) {
  /** A container that had devices when the node went down. */
  record Holder(Checkpoint.Entry entry, ContainerAllocation answer) {}

  Listing listing(Optional<SocketEntry> vendor, boolean othersMayListTheSame, Path deviceInfoDir) {
    Map<Set<String>, ContainerAllocation> held = new LinkedHashMap<>();
    holders.forEach(holder -> held.put(Set.copyOf(holder.entry().ids()), holder.answer()));
    Map<String, Offer> offered = new HashMap<>();
    offers.forEach(offer -> offer.ids().forEach(id -> offered.put(id, offer)));
    return new Listing(
        ResourceName.parse(resource),
        devices(),
        holders.stream().map(holder -> holder.entry().podUid()).distinct().sorted().toList(),
        new Answers(held, offered, deviceInfoDir),
        vendor,
        othersMayListTheSame);
  }

  /** With their NUMA nodes, which the Topology Manager needs to admit a pod again. */
  Devices devices() {
    if (offers.size() == 1 && offers.getFirst().named().isEmpty()) {
      Devices numbered =
          new Devices.Numbered(offers.getFirst().numbered(), offers.getFirst().numbered());
      if (holders.stream()
          .flatMap(holder -> holder.entry().ids().stream())
          .allMatch(id -> numbered.find(id).isPresent())) {
        return numbered;
      }
    }
    Map<String, List<Integer>> numaNodes = new LinkedHashMap<>();
    for (Holder holder : holders) {
      holder
          .entry()
          .idsByNumaNode()
          .forEach((node, ids) -> ids.forEach(id -> add(numaNodes, id, Integer.parseInt(node))));
    }
    offers.forEach(offer -> offer.ids().forEach(id -> add(numaNodes, id, offer.numaNode())));
    return new Devices.Listed(
        numaNodes.entrySet().stream()
            .map(each ->
                new Device(each.getKey(), true, Device.Attributes.onNumaNodes(each.getValue())))
            .toList());
  }

  private static void add(Map<String, List<Integer>> numaNodes, String id, int node) {
    numaNodes.merge(
        id,
        node < 0 ? List.of() : List.of(node),
        (a, b) -> Stream.concat(a.stream(), b.stream()).distinct().toList());
  }
}
