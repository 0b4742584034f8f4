package dev.holdfast.boot.plan;

import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.boot.StoredPools.Offer;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.vendor.SocketEntry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Chooses the resources to cover, and what to list for each. */
public final class Plan {
  private static final Logger LOG = LoggerFactory.getLogger(Plan.class);

  private Plan() {}

  /**
   * Empty if no pod held a device of a covered resource. Fails on a checkpoint that it cannot
   * trust.
   */
  public static List<Listing> read(Path pluginDir, OwnPools own, List<SocketEntry> vendors)
      throws IOException {
    List<Checkpoint.Entry> entries = Checkpoint.allocations(pluginDir);
    Map<String, HealthyIds> lastLists = Checkpoint.healthyIds(pluginDir);
    for (Checkpoint.Entry entry : entries) {
      validate(entry);
    }
    FileTime written = Files.getLastModifiedTime(pluginDir.resolve(Checkpoint.FILE));
    Optional<BootReport> lastBoot = BootReport.read(pluginDir);
    Map<String, Listing> listings = new TreeMap<>();
    for (SocketEntry vendor : vendors) {
      listings.put(
          vendor.resource(),
          listing(vendor.resource(), entries, List.of(), Optional.of(vendor), lastLists));
    }
    own.read()
        .forEach((name, pool) -> {
          // If the kubelet got a list after Holdfast's plugin was stopped, another plugin has
          // served the resource since, and it would never call Release. The exception is a list
          // that holdfast-boot itself sent during a boot that was cut short.
          boolean replaced =
              pool.stoppedAt().filter(stop -> written.compareTo(stop) > 0).isPresent()
                  && lastLists.containsKey(name)
                  && lastBoot
                      .filter(report -> report.is(name, State.WAITING, State.STOPPED))
                      .isEmpty();
          if (replaced) {
            LOG.info("{}: another plugin has served it since Holdfast's was stopped", name);
          } else {
            listings.put(name, listing(name, entries, pool.offers(), Optional.empty(), lastLists));
          }
        });
    listings.values().removeIf(listing -> listing.devices().isEmpty());
    entries.stream()
        .map(Checkpoint.Entry::resource)
        .distinct()
        .filter(name -> !listings.containsKey(name))
        .forEach(name ->
            LOG.info(
                "{} is held, and not covered; HOLDFAST_BOOT_RESOURCES can add it",
                Text.quote(name)));
    return listings.values().stream().anyMatch(listing -> listing.pods() > 0)
        ? List.copyOf(listings.values())
        : List.of();
  }

  private static void validate(Checkpoint.Entry entry) throws IOException {
    if (entry.podUid().isEmpty()
        || entry.resource().isEmpty()
        || entry.ids().isEmpty()
        || !entry.idsByNumaNode().keySet().stream()
            .allMatch(node -> node.matches("-1|[0-9]{1,9}"))) {
      throw new IOException(
          "an entry of PodDeviceEntries has a format that this Holdfast does not know");
    }
    var _ = Answers.decode(entry.answer());
  }

  private static Listing listing(
      String resource,
      List<Checkpoint.Entry> all,
      List<Offer> offers,
      Optional<SocketEntry> vendor,
      Map<String, HealthyIds> lastLists) {
    List<Checkpoint.Entry> entries =
        all.stream().filter(entry -> entry.resource().equals(resource)).toList();
    Map<String, Set<Long>> devices = new LinkedHashMap<>();
    Map<Set<String>, String> held = new LinkedHashMap<>();
    Map<String, Offer> offered = new HashMap<>();
    for (Checkpoint.Entry entry : entries) {
      held.put(Set.copyOf(entry.ids()), entry.answer());
      entry
          .idsByNumaNode()
          .forEach((node, ids) -> ids.forEach(id -> add(devices, id, Long.parseLong(node))));
    }
    // Free devices are listed too, for the pods that were bound while the node was down.
    for (Offer offer : offers) {
      offer
          .ids()
          .forEach(id -> {
            offered.put(id, offer);
            add(devices, id, offer.numaNode());
          });
    }
    int pods = (int) entries.stream().map(Checkpoint.Entry::podUid).distinct().count();
    return new Listing(
        resource,
        devices,
        pods,
        new Answers(held, offered),
        vendor,
        Listing.healthyIds(devices.keySet()).equals(lastLists.get(resource)));
  }

  private static void add(Map<String, Set<Long>> devices, String id, long numaNode) {
    devices.merge(
        id,
        numaNode < 0 ? Set.of() : Set.of(numaNode),
        (a, b) -> Stream.concat(a.stream(), b.stream()).collect(Collectors.toUnmodifiableSet()));
  }
}
