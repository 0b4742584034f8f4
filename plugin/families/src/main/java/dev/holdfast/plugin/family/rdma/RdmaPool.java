package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.family.CdiKind;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Preparation;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.RdmaDevice;
import dev.holdfast.plugin.host.RdmaSubsystem;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A shared pool: {@code slots} interchangeable IDs, each of which grants all selected adapters.
 *
 * @param minAdapters at least 1; with fewer working adapters, every ID is Unhealthy
 */
record RdmaPool(
    ResourceName name,
    Location location,
    int slots,
    boolean isEmptied,
    Map<RdmaSelector, List<String>> selectors,
    boolean linkHealth,
    int minAdapters,
    boolean rescans,
    FamilyOptions options)
    implements PoolDefinition {

  /** The replaced plugin uses this kind whatever the resource's prefix. */
  private static final CdiKind CDI_KIND = new CdiKind("nvidia.com", "net-rdma");

  @Override
  public String fingerprint() {
    return List.of(slots, selectors, linkHealth, rescans)
        + (minAdapters > 1 ? " min " + minAdapters : "");
  }

  @Override
  public PoolOptions poolOptions() {
    return PoolOptions.DEFAULT.with(PoolOptions.Vfs.LEAVES_OUT);
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    AdapterSelection selection = new AdapterSelection(selectors, scan, pool);
    Set<Adapter> granted = new LinkedHashSet<>();
    Set<String> working = new HashSet<>();
    Map<String, PortState> ports = new LinkedHashMap<>();
    List<String> leftOut = new ArrayList<>();
    for (Adapter adapter : selection.matching()) {
      Adapter provider = selection.providerOf(adapter);
      Optional<Exclusion> exclusion = scan.exclusionOf(provider.name());
      if (exclusion.filter(Exclusion::lasting).isPresent()) {
        leftOut.add(adapter.label() + ": " + exclusion.get().why());
        continue;
      }
      pool.selected(slots);
      Optional<String> defect =
          provider.defect().or(() -> hostDefect(RdmaSubsystem.of(scan.host())));
      if (defect.isPresent()) {
        pool.shortfall("left " + adapter.label() + ": " + defect.get());
        continue;
      }
      // An adapter that a pod has to itself still works, and counts.
      if (exclusion.isPresent()) {
        pool.shortfall("withheld " + adapter.label() + ": " + exclusion.get().why());
      } else if (granted.add(provider)) {
        pool.explain("took " + provider.label() + ": " + String.join(" ", provider.nodes()));
        pool.grant(grant(provider));
      }
      prepareLinks(adapter, pool);
      // A bond's members count one by one, so that the loss of one shows.
      String key = provider.pci().isPresent() ? adapter.key() : provider.key();
      PortState port = ports.computeIfAbsent(key, _ -> adapter.port(scan.host()));
      String down = "the link of " + adapter.label() + " is down";
      if (linkHealth && !isUp(adapter, scan, pool)) {
        pool.shortfall(down);
      } else if (working.add(key) && port.isDown()) {
        pool.explain(down);
      }
    }
    ports.forEach((key, port) -> pool.port(working.contains(key) ? port : port.asUnhealthy()));
    if (!working.isEmpty() && working.size() < minAdapters) {
      pool.shortfall(
          "every device is Unhealthy, because minAdapters is %s and the pool has %s"
              .formatted(minAdapters, Text.count(working.size(), "working adapter")));
    }
    leftOut.forEach(working.isEmpty() ? line -> pool.shortfall("left " + line) : pool::unselected);
    pool.adapters(working.size());
    if (granted.isEmpty() && working.size() >= minAdapters) {
      pool.pending(slots);
    }
    // The kernel sends no uevent for a bond's new member.
    if (working.size() < minAdapters) {
      scan.host().requestRescan();
    }
    if (slots == 0) {
      pool.shortfall(
          "rdmaHcaMax is 0 or missing; set it to the number of containers that may share the"
              + " adapters");
    } else if (!granted.isEmpty()) {
      pool.offer(
          new Devices.Numbered(slots, working.size() < minAdapters ? 0 : slots),
          new Allocator.Fixed(allocation(granted, scan, pool)));
    }
    return pool.build();
  }

  private static boolean isUp(Adapter adapter, Scan scan, PoolBuilder pool) {
    Observation.Link link = new Observation.Link(adapter.key(), adapter.link(scan.host()).up() > 0);
    pool.observe(link);
    return scan.history().isUp(link);
  }

  private static Grant grant(Adapter adapter) {
    Stream<String> nodes = adapter.nodes().stream().filter(node -> !Grant.isControlNode(node));
    return new Grant(
        adapter.name(),
        Grant.Kind.SHARED,
        List.of(),
        Stream.concat(Stream.of(adapter.name()), nodes).toList());
  }

  /** Every ID grants the same: the adapters' device nodes, or their CDI names. */
  private ContainerAllocation allocation(Set<Adapter> adapters, Scan scan, PoolBuilder pool) {
    Optional<Path> cdiDir = options.cdiDir();
    if (cdiDir.isEmpty()) {
      return ContainerAllocation.EMPTY.withDevices(
          adapters.stream().flatMap(adapter -> nodes(adapter, "rwm").stream()).toList());
    }
    // Each adapter has a spec of its own, so that one which is in two pools is still defined once.
    for (Adapter adapter : adapters) {
      CDI_KIND
          .spec(cdiDir.get(), adapter.name(), Map.of(adapter.name(), nodes(adapter, "rw")))
          .ifPresent(spec -> pool.prepare(new Preparation.CdiSpec(spec)));
    }
    String key = CDI_KIND.chooseAnnotationKey(this, scan, pool);
    return CDI_KIND.answer(key, adapters.stream().map(Adapter::name).toList());
  }

  private static List<DeviceNode> nodes(Adapter adapter, String permissions) {
    return adapter.nodes().stream().map(path -> DeviceNode.at(path, permissions)).toList();
  }

  private static Optional<String> hostDefect(RdmaSubsystem subsystem) {
    if (subsystem.exclusive()) {
      return Optional.of(
          "the node's RDMA namespace mode is exclusive, in which pods cannot share a device; run"
              + " \"rdma system set netns shared\", or use an SR-IOV pool");
    }
    return subsystem.hasConnectionManager()
        ? Optional.empty()
        : Optional.of(RdmaDevice.CONNECTION_MANAGER + " is missing; load the module rdma_ucm");
  }

  private void prepareLinks(Adapter adapter, PoolBuilder pool) {
    for (NetInterface link : adapter.interfaces()) {
      if (options.raiseLinks()) {
        // Also when it is up already, so that it stays down if an administrator sets it down later.
        pool.prepare(new Preparation.RaiseLink(link.name()));
      }
      if (!link.enabled()) {
        String down = "the interface " + Text.quote(link.name()) + " is set down";
        if (options.raiseLinks()) {
          pool.explain(down + "; the plugin sets it up once, when it first selects it");
        } else {
          pool.warning(
              down
                  + "; the replaced plugin would have set it up. Set it up on the node, or set"
                  + " HOLDFAST_RDMA_LINKS_UP=true");
        }
      }
    }
  }
}
