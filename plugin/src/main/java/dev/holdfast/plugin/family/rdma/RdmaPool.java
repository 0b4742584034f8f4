package dev.holdfast.plugin.family.rdma;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.NetInterface;
import dev.holdfast.plugin.host.RdmaDevice;
import dev.holdfast.plugin.host.RdmaSubsystem;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A shared pool: {@code slots} interchangeable IDs, each of which grants all selected adapters. */
record RdmaPool(
    ResourceName name,
    Location location,
    int slots,
    Map<RdmaSelector, List<String>> selectors,
    boolean linkHealth,
    boolean rescans,
    FamilyOptions options)
    implements PoolDefinition {
  @Override
  public String fingerprint() {
    return List.of(slots, selectors, linkHealth, rescans).toString();
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    AdapterSelection selection = new AdapterSelection(selectors, scan, pool);
    Set<Adapter> granted = new LinkedHashSet<>();
    Set<Object> working = new HashSet<>();
    for (Adapter adapter : selection.matching()) {
      pool.selected(slots);
      Adapter carrier = selection.carrierOf(adapter);
      Optional<String> defect =
          carrier.defect().or(() -> hostDefect(RdmaSubsystem.of(scan.host())));
      if (defect.isPresent()) {
        pool.shortfall("left " + adapter.label() + ": " + defect.get());
        continue;
      }
      if (granted.add(carrier)) {
        pool.explain("took " + carrier.label() + ": " + String.join(" ", carrier.nodes()));
      }
      attendToLinks(adapter, pool);
      if (!linkHealth || scan.steadyUp(adapter.key(), adapter.linkUp())) {
        // A bond's members count one by one, so that the loss of one shows.
        working.add(carrier.pci().isPresent() ? adapter.key() : carrier.key());
      } else {
        pool.shortfall("the link of " + adapter.label() + " is down");
      }
    }
    pool.adapters(working.size());
    // The kernel announces neither a link's state nor a bond's new member.
    if (linkHealth || granted.isEmpty()) {
      scan.host().scanAgain();
    }
    if (slots == 0) {
      pool.shortfall(
          "rdmaHcaMax is 0 or missing; set it to the number of containers that may share the"
              + " adapters");
    } else if (!granted.isEmpty()) {
      ContainerAllocation answer =
          options
              .cdiDir()
              .map(directory -> RdmaAllocations.cdi(granted, directory, this, scan, pool))
              .orElseGet(() -> RdmaAllocations.nodes(granted));
      pool.offer(
          new Devices.Numbered(slots, working.isEmpty() ? 0 : slots), new Allocator.Fixed(answer));
    }
    return pool.build();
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

  private void attendToLinks(Adapter adapter, PoolBuilder pool) {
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
