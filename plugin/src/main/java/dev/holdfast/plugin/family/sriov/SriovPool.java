package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.Claim;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A pool of PCI functions or subfunctions, each of which goes to one container.
 *
 * @param earlier a digest of what the pools before it in its file select, since they choose first
 */
record SriovPool(
    ResourceName name,
    Location location,
    Settings settings,
    String earlier,
    FamilyOptions options,
    DdpTool ddpTool)
    implements PoolDefinition {
  /** The pool's keys. */
  record Settings(
      DeviceType type,
      List<Selector> selectors,
      boolean excludeTopology,
      Optional<AdditionalInfo> additionalInfo,
      boolean allowDefaultRoute,
      boolean linkHealth) {}

  /** Stands for what this pool and those before it take away from later ones. */
  String selectionDigest() {
    List<String> selectors = settings.selectors().stream().map(Selector::fingerprint).toList();
    return HexFormat.of()
        .toHexDigits(
            IdDigest.of(
                List.of(earlier, settings.type().key(), selectors, settings.allowDefaultRoute())
                    .toString()));
  }

  @Override
  public String fingerprint() {
    return Json.compact(
        List.of(
            selectionDigest(),
            settings.excludeTopology(),
            settings.additionalInfo().map(AdditionalInfo::byAddress),
            settings.linkHealth()));
  }

  @Override
  public boolean registersWhenEmpty() {
    return false;
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    SelectionLog account = new SelectionLog(pool);
    List<Member> members = new Selection(this, scan, pool, account).members();
    List<Device> devices = new ArrayList<>();
    for (Member member : members) {
      admit(member.device(), scan, pool, account).ifPresent(devices::add);
    }
    account.close();
    pool.selected(members.size());
    if (settings.type() == DeviceType.NET && !members.isEmpty()) {
      pool.prepare(
          new Preparation.DeviceFiles(options.deviceInfoDir(), id -> DeviceInfo.name(name, id)));
    }
    Optional<CdiPlan> cdi =
        options.cdiDir().map(directory -> CdiPlan.of(this, directory, members, scan));
    cdi.flatMap(CdiPlan::spec).ifPresent(spec -> pool.prepare(new Preparation.CdiSpec(spec)));
    warnOfWhatContainersMiss(members, scan.host(), pool);
    pool.offer(
        new Devices.Listed(devices), new SriovAllocator(this, members, scan.host().files(), cdi));
    return pool.build();
  }

  private Optional<Device> admit(
      Candidate device, Scan scan, PoolBuilder pool, SelectionLog account) {
    String id = device.id();
    boolean settled = scan.settled(id, device.setup());
    Optional<String> withheld = scan.withheld(id, name);
    if (withheld.isPresent()) {
      pool.pending(1);
      account.missing("withheld", device, withheld.get());
      return Optional.empty();
    }
    if (!settled) {
      // Wanted but not given out: the wait for its last pool to let go runs alongside this one.
      pool.claim(Claim.shared(id));
      pool.pending(1);
      account.missing("waiting for", device, "new or just rebound, and not settled yet");
      return scan.offeredBefore(id, name)
          ? Optional.of(listed(device, false, scan))
          : Optional.empty();
    }
    pool.claim(Claim.exclusive(id, id));
    account.took(device);
    Port port = device.port();
    boolean healthy =
        !settings.linkHealth()
            || scan.steadyUp("SR-IOV " + port.id().key(), port.linkUp(scan.host()));
    if (!healthy) {
      account.missing("unhealthy", device, "the link of " + port.label() + " is down");
    }
    return Optional.of(listed(device, healthy, scan));
  }

  private Device listed(Candidate device, boolean healthy, Scan scan) {
    return new Device(
        device.id(),
        healthy,
        settings.excludeTopology()
            ? OptionalInt.empty()
            : DeviceAttributes.numaNode(scan.host(), device));
  }

  private void warnOfWhatContainersMiss(List<Member> members, HostView host, PoolBuilder pool) {
    if (members.stream().anyMatch(member -> member.extras().vhostNet())
        && !DeviceAttributes.hasVhostNet(host)) {
      pool.warning(
          "needVhostNet has no effect, because the node lacks /dev/vhost-net or /dev/net/tun; load"
              + " the modules vhost_net and tun");
    }
    if (settings.type() == DeviceType.NET
        && !members.isEmpty()
        && !DeviceInfo.fitsFileName(name, members.getLast().device().id())) {
      pool.warning(
          "the name is too long for a file name, so Multus gets no device-info files; shorten"
              + " resourcePrefix or resourceName");
    }
  }
}
