package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.family.sriov.Selector.Member;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.RdmaDevice;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a container gets for one device, as the host's links and directories have it now. Group and
 * node numbers change when a driver is reloaded. Nothing here opens an attribute.
 *
 * @param sections the device's part of the _INFO variable
 */
record DeviceAccess(
    List<DeviceNode> nodes,
    Map<String, Map<String, String>> sections,
    List<String> rdmaDevices,
    Optional<Vdpa> vdpa) {
  private static final String VFIO = "/dev/vfio/vfio";
  private static final String VHOST_NET = "/dev/vhost-net";
  private static final String TUN = "/dev/net/tun";
  private static final String PERMISSIONS = "rw";

  private static final HostRead<Member, List<DeviceNode>> NODES =
      HostRead.announced(
          member -> "the device nodes of " + member.device().id(),
          (files, member) -> of(files, member).nodes());

  /** As of this scan. A function on a kernel driver has none, and costs no read. */
  static List<DeviceNode> nodes(HostView host, Member member) {
    Selector.Extras extras = member.extras();
    boolean hasNodes =
        member.device().usesVfio()
            || member.device().usesUio()
            || extras.rdma()
            || extras.vdpa()
            || extras.vhostNet();
    return hasNodes ? host.read(NODES, member).orElse(List.of()) : List.of();
  }

  static DeviceAccess of(HostFiles files, Member member) throws IOException {
    Candidate device = member.device();
    Lookup lookup = new Lookup(files, device);
    if (device.usesVfio()) {
      lookup.vfio();
    } else if (device.usesUio()) {
      lookup.uio();
    }
    Optional<Vdpa> vdpa = member.extras().vdpa() ? Optional.of(lookup.vdpa()) : Optional.empty();
    List<String> rdmaDevices = member.extras().rdma() ? lookup.rdma() : List.of();
    if (member.extras().vhostNet() && hasVhostNet(files)) {
      lookup.add(VHOST_NET);
      lookup.add(TUN);
      lookup.sections.put("vhost", Map.of("net-mount", VHOST_NET, "tun-mount", TUN));
    }
    return new DeviceAccess(
        List.copyOf(lookup.nodes), Map.copyOf(lookup.sections), rdmaDevices, vdpa);
  }

  static boolean hasVhostNet(HostFiles files) {
    return files.exists(VHOST_NET) && files.exists(TUN);
  }

  private static final class Lookup {
    private static final Comparator<String> BY_NUMBER =
        Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    private final HostFiles files;
    private final Candidate device;
    private final List<DeviceNode> nodes = new ArrayList<>();
    private final Map<String, Map<String, String>> sections = new HashMap<>();

    Lookup(HostFiles files, Candidate device) {
      this.files = files;
      this.device = device;
    }

    void add(String path) {
      nodes.add(DeviceNode.at(path, PERMISSIONS));
    }

    void vfio() throws IOException {
      String link = device.path() + "/iommu_group";
      String group =
          files
              .linkName(link)
              .orElseThrow(() -> lacks("IOMMU group; turn the IOMMU on, or vfio's no-IOMMU mode"));
      String node = "/dev/vfio/" + group;
      String unsafe = "/dev/vfio/noiommu-" + group;
      // Only a group without an IOMMU has a name attribute, so its presence is enough and it need
      // not be opened.
      boolean noIommu =
          files.exists(unsafe) || (files.exists(link + "/name") && !files.exists(node));
      add(VFIO);
      nodes.add(new DeviceNode(noIommu ? unsafe : node, node, PERMISSIONS));
      sections.put("vfio", Map.of("mount", VFIO, "dev-mount", node));
    }

    void uio() throws IOException {
      List<String> names = files.names(device.path() + "/uio");
      if (names.isEmpty()) {
        throw lacks("UIO device; bind it to " + device.driver() + " again");
      }
      add("/dev/" + names.getFirst());
      sections.put("uio", Map.of("mount", "/dev/" + names.getFirst()));
    }

    Vdpa vdpa() throws IOException {
      Vdpa vdpa =
          Vdpa.under(files, device.path())
              .orElseThrow(() -> lacks("vDPA device any more; add one with \"vdpa dev add\""));
      vdpa.node().ifPresent(this::add);
      sections.put("vdpa", vdpa.node().map(node -> Map.of("mount", node)).orElse(Map.of()));
      return vdpa;
    }

    /** The nodes in a function's own directory are its own, so no ibdev attribute is needed. */
    List<String> rdma() throws IOException {
      List<String> names = files.names(device.path() + "/infiniband");
      Map<String, String> section = new HashMap<>();
      rdmaNodes("infiniband_cm", "ucm").forEach(this::add);
      for (String kind : List.of("issm", "umad", "uverbs")) {
        List<String> paths =
            rdmaNodes(kind.equals("uverbs") ? "infiniband_verbs" : "infiniband_mad", kind);
        paths.forEach(this::add);
        if (!paths.isEmpty()) {
          // The replaced plugin reports the nodes of the first port of the last RDMA device, and so
          // does this.
          int perDevice = Math.max(1, paths.size() / Math.max(1, names.size()));
          section.put(kind, paths.get(paths.size() - perDevice));
        }
      }
      if (files.exists(RdmaDevice.CONNECTION_MANAGER)) {
        add(RdmaDevice.CONNECTION_MANAGER);
        section.put("rdma_cm", RdmaDevice.CONNECTION_MANAGER);
      }
      names.stream().findFirst().ifPresent(name -> section.put("rdma_dev", name));
      sections.put("rdma", section);
      return names;
    }

    private List<String> rdmaNodes(String directory, String kind) throws IOException {
      return files.names(device.path() + "/" + directory).stream()
          .filter(name -> name.startsWith(kind))
          .sorted(BY_NUMBER)
          .map(name -> "/dev/infiniband/" + name)
          .toList();
    }

    private IOException lacks(String whatAndAdvice) {
      return new IOException(device.id() + " has no " + whatAndAdvice);
    }
  }
}
