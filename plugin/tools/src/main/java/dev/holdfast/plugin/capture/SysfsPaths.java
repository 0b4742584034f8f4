package dev.holdfast.plugin.capture;

import dev.holdfast.plugin.host.IommuGroups;
import dev.holdfast.plugin.host.PciIdentity;
import dev.holdfast.plugin.host.RdmaDevice;
import dev.holdfast.plugin.host.UsbDevice;
import java.util.List;
import java.util.stream.Stream;

/**
 * The paths of sysfs that discovery reads, as globs. A family that reads another one must add it
 * here, or {@code check} on a capture differs from {@code check} on the node.
 */
final class SysfsPaths {
  /** The globs are read for each name in the directory, so that one stuck device stops no other. */
  record Group(String directory, List<String> globs) {}

  private static final String INTERFACE =
      "{type,flags,carrier,operstate,master,phys_switch_id,phys_port_name,bonding,lower_*}";
  private static final String RDMA_NODES = "infiniband_{cm,mad,verbs}/*/ibdev";
  private static final String PORTS = "ports/*/{state,link_layer}";
  private static final String PKEY = "ports/*/pkeys/0";

  /** Of a PCI function, and of a subfunction. */
  private static final List<String> FUNCTION =
      List.of(
          "{modalias,vendor,device,class,numa_node,acpi_index,sfnum,driver,physfn,virtfn*}",
          "{sriov_totalvfs,*.rdma.*,*.roce.*,*.iwarp.*}",
          "iommu_group/name",
          "uio/*",
          "net/*/" + INTERFACE,
          "virtio*/net/*/" + INTERFACE,
          "infiniband/*/" + PORTS,
          "infiniband/*/" + PKEY,
          "infiniband/*/node_type",
          RDMA_NODES);

  static final List<Group> GROUPS =
      List.of(
          new Group(
              PciIdentity.DEVICES,
              FUNCTION.stream().flatMap(glob -> Stream.of(glob, "*.sf.*/" + glob)).toList()),
          new Group(IommuGroups.DIRECTORY, List.of("devices/*/{driver,class,vfio-dev}")),
          new Group("/sys/class/net", List.of(INTERFACE)),
          new Group("/sys/devices/virtual/infiniband", List.of("parent", "node_type", PORTS, PKEY)),
          new Group("/sys/bus/vdpa/devices", List.of("{driver,*vhost-vdpa*}")),
          new Group(
              UsbDevice.DIRECTORY,
              List.of(
                  "{idVendor,idProduct,busnum,devnum,serial}",
                  "*:*/{tty,video4linux}/*",
                  "*:*/{tty*,*:*}/{tty,hidraw}/*")),
          new Group("/sys/devices/system/node", List.of("cpulist")));

  static final List<String> OTHERS =
      List.of(
          "/sys/{class,bus,devices}",
          "/sys/class/" + RDMA_NODES,
          RdmaDevice.UMAD_LOADED,
          "/sys/devices/virtual/" + RDMA_NODES,
          "/sys/module/ib_core/parameters/netns_mode",
          "/sys/devices/system/cpu/online",
          "/sys/devices/system/cpu/cpu[0-9]*/topology/thread_siblings_list",
          "/sys/devices/system/cpu/cpu[0-9]*/node[0-9]*");

  private SysfsPaths() {}
}
