package dev.holdfast.plugin.family.sriov;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.core.model.AllocationPolicy;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.DeviceFiles;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Fingerprint;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Preparation;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.family.sriov.Selector.Member;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.IommuGroups;
import dev.holdfast.plugin.host.Link;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
  static final String ALL_DEVICES = "*";

  /**
   * The pool's keys.
   *
   * @param additionalInfo text for the container, by PCI address or for {@link #ALL_DEVICES}
   */
  record Settings(
      DeviceType type,
      List<Selector> selectors,
      boolean excludeTopology,
      Optional<Map<String, Map<String, String>>> additionalInfo,
      boolean allowDefaultRoute,
      boolean linkHealth,
      Optional<AllocationPolicy> policy) {}

  /** A hash of what this pool and those before it take away from later ones. */
  String selectionDigest() {
    List<String> selectors = settings.selectors().stream().map(Selector::fingerprint).toList();
    return Fingerprint.of(
        List.of(earlier, settings.type().key(), selectors, settings.allowDefaultRoute())
            .toString());
  }

  @Override
  public String fingerprint() {
    return Json.compact(
            List.of(
                selectionDigest(),
                settings.excludeTopology(),
                settings.additionalInfo(),
                settings.linkHealth()))
        + AllocationPolicy.fingerprint(settings.policy());
  }

  @Override
  public PoolOptions poolOptions() {
    return new PoolOptions(
        PoolOptions.Listing.ONCE_IT_HAS_DEVICES,
        PoolOptions.Vfs.TAKES,
        /* stableIds= */ true,
        settings.policy());
  }

  @Override
  public PoolDefinition after(List<PoolDefinition> others) {
    String digests =
        others.stream()
            .map(other -> other instanceof SriovPool pool ? pool.selectionDigest() : "")
            .collect(Collectors.joining());
    return new SriovPool(name, location, settings, earlier + digests, options, ddpTool);
  }

  @Override
  public Pool discover(Scan scan) {
    PoolBuilder pool = new PoolBuilder(this);
    SelectionLog log = new SelectionLog(pool);
    List<Member> members = new Selection(this, scan, pool, log).members();
    List<Device> devices = new ArrayList<>();
    for (Member member : members) {
      pool.grant(grant(member, scan.host()));
      admit(member.device(), scan, pool, log).ifPresent(devices::add);
    }
    log.finish();
    reportPorts(members, scan, pool);
    pool.selected(members.size());
    if (settings.type() == DeviceType.NET && !members.isEmpty()) {
      pool.prepare(
          new DeviceFiles(options.deviceInfoDir(), id -> SriovAllocator.deviceInfoName(name, id)));
    }
    Optional<CdiPlan> cdi =
        options.cdiDir().map(directory -> CdiPlan.of(this, directory, members, scan, pool));
    cdi.flatMap(CdiPlan::spec).ifPresent(spec -> pool.prepare(new Preparation.CdiSpec(spec)));
    warnOfWhatContainersMiss(members, scan.host(), pool);
    pool.offer(
        new Devices.Listed(devices), new SriovAllocator(this, members, scan.host().files(), cdi));
    return pool.build();
  }

  /**
   * Nodes are named by their paths in the container, where an IOMMU group's node has no "noiommu-"
   * prefix.
   */
  private static Grant grant(Member member, HostView host) {
    Candidate device = member.device();
    Stream<String> nodes =
        DeviceAccess.nodes(host, member).stream()
            .map(DeviceNode::containerPath)
            .filter(node -> !Grant.isControlNode(node));
    return new Grant(
        device.id(),
        device.hasParent() ? Grant.Kind.VF : Grant.Kind.FUNCTION,
        List.of(device.id()),
        Stream.concat(Stream.of(device.id()), nodes).toList());
  }

  private Optional<Device> admit(Candidate device, Scan scan, PoolBuilder pool, SelectionLog log) {
    String id = device.id();
    Observation.Setup setup = new Observation.Setup(id, device.setup());
    pool.observe(setup);
    if (!scan.history().hasSettled(setup, name)) {
      pool.pending(1);
      log.unavailable(
          SelectionLog.State.WAITING, device, "new or just rebound, and not settled yet");
      return scan.history().wasOffered(id, name)
          ? Optional.of(listed(device, false, scan))
          : Optional.empty();
    }

    log.took(device);
    Port port = device.port();
    boolean healthy = !settings.linkHealth() || isUp(port, scan, pool);
    if (!healthy) {
      log.unavailable(
          SelectionLog.State.UNHEALTHY, device, "the link of " + port.label() + " is down");
    }
    return Optional.of(listed(device, healthy, scan));
  }

  private void reportPorts(List<Member> members, Scan scan, PoolBuilder pool) {
    Map<Port, List<String>> idsByPort = new LinkedHashMap<>();
    for (Member member : members) {
      Candidate device = member.device();
      idsByPort.computeIfAbsent(device.port(), _ -> new ArrayList<>()).add(device.id());
    }
    idsByPort.forEach((port, ids) -> {
      Link link =
          settings.type() == DeviceType.ACCELERATOR ? Link.NONE : Link.of(scan.host(), port.id());
      PortState state = link.report(port.address(), link.name(), ids);
      pool.port(!settings.linkHealth() || isUp(port, scan, pool) ? state : state.asUnhealthy());
    });
  }

  private static boolean isUp(Port port, Scan scan, PoolBuilder pool) {
    Observation.Link link =
        new Observation.Link(port.id().key(), Link.of(scan.host(), port.id()).up() > 0);
    pool.observe(link);
    return scan.history().isUp(link);
  }

  private Device listed(Candidate device, boolean healthy, Scan scan) {
    OptionalInt numaNode = DeviceAttributes.numaNode(scan.host(), device);
    Optional<String> parent = Optional.of(device.port().address()).filter(_ -> device.hasParent());
    return new Device(
        device.id(),
        healthy,
        new Device.Attributes(numaNode, settings.excludeTopology(), parent, OptionalInt.empty()));
  }

  private void warnOfWhatContainersMiss(List<Member> members, HostView host, PoolBuilder pool) {
    List<String> groups =
        members.stream()
            .map(Member::device)
            .filter(Candidate::usesVfio)
            .map(device -> device.path() + "/iommu_group")
            .toList();
    IommuGroups.warning(host, groups).ifPresent(pool::warning);
    if (members.stream().anyMatch(member -> member.extras().vhostNet())
        && !DeviceAttributes.hasVhostNet(host)) {
      pool.warning(
          "needVhostNet has no effect, because the node lacks /dev/vhost-net or /dev/net/tun; load"
              + " the modules vhost_net and tun");
    }
    if (settings.type() == DeviceType.NET
        && !members.isEmpty()
        && !SriovAllocator.hasDeviceInfo(name, members.getLast().device().id())) {
      pool.warning(
          "the name is too long for a file name, so Multus gets no device-info files; shorten"
              + " resourcePrefix or resourceName");
    }
  }
}
