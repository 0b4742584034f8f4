package dev.holdfast.e2e.soak;

import dev.holdfast.common.files.Directories;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.FakeUsbDevice;
import dev.holdfast.testkit.Unchecked;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The hardware that {@link Contests} renumbers and replugs: two VFs with RDMA, two on vfio-pci, and
 * two USB devices. The soak's other faults use none of it.
 */
final class ContestedHardware {
  static final String ROCE_VFS = "ens24np0#0-1";
  static final List<String> ROCE_INTERFACES = List.of("ens24v0", "ens24v1");
  static final String VFIO_VFS = "ens2f0#0-1";
  static final String USB_VENDOR = "1a86";
  static final String RADIO = "7523";
  static final String MODEM = "55d4";

  private static final String VFIO_PORT = "0000:d9:00.0";

  private final Lab lab;
  private final FakeHost host;
  private final List<FakePciFunction> roce;
  private final List<FakePciFunction> vfio;
  private final List<Integer> groups;
  private final List<String> verbsNodes;
  private final String spareNode;
  private final Set<String> sharedNodes = new TreeSet<>();

  /** The USB numbers of the radio and of the modem, and one that is free. */
  private final List<Integer> usbNumbers = new ArrayList<>(List.of(5, 6, 7));

  private FakeUsbDevice radio;
  private FakeUsbDevice modem;

  /** Adds to the node what the standard host lacks. */
  ContestedHardware(Lab lab) {
    this.lab = lab;
    host = lab.host();
    roce = Stream.of(1, 2).map(index -> host.function(FakeHost.address(0x3b, index))).toList();
    host.function(VFIO_PORT, "8086", "159b", "ice", 1).ethernet("ens2f0");
    vfio = List.of(addVfioVf(0), addVfioVf(1));
    groups = vfio.stream().map(FakePciFunction::iommuGroup).toList();
    spareNode = vfioNode(addVfioVf(2).iommuGroup());
    verbsNodes = roceNodes("infiniband_verbs");
    radio = plugRadio();
    modem = plugModem();
    lab.addDeviceNodes();

    host.nodes().stream()
        .filter(node -> node.startsWith("/dev/infiniband/"))
        .forEach(sharedNodes::add);
    verbsNodes.forEach(sharedNodes::remove);
    roceNodes("infiniband_mad").forEach(sharedNodes::remove);
    sharedNodes.addAll(List.of("/dev/vfio/vfio", spareNode));
  }

  /**
   * Whether two containers may have this node. They may share the control nodes, and the nodes of
   * functions that no SR-IOV pool has. Numbers move only among exclusive devices, so the answer
   * never changes.
   */
  boolean isShared(String node) {
    return sharedNodes.contains(node);
  }

  List<String> verbsNodes() {
    return verbsNodes;
  }

  List<String> vfioNodes() {
    return groups.stream().map(ContestedHardware::vfioNode).toList();
  }

  /** The node of a VF on vfio-pci that is in no SR-IOV pool. */
  String spareNode() {
    return spareNode;
  }

  void swapRdmaNodes() {
    roce.getFirst().swapRdmaNodes(roce.getLast());
  }

  void swapIommuGroups() {
    if (isOneGroup()) {
      throw new IllegalStateException("both VFs are in one group");
    }
    vfio.getFirst().swapIommuGroups(vfio.getLast());
  }

  /** Puts both VFs into the IOMMU group whose node is among these. The other group goes. */
  void joinIommuGroups(Set<String> nodes) {
    int group =
        groups.stream().filter(each -> nodes.contains(vfioNode(each))).findFirst().orElseThrow();
    host.remove(vfioNode(otherGroup(group)));
    removeNodes(vfioNode(otherGroup(group)));
    vfio.stream().filter(vf -> vf.iommuGroup() != group).forEach(vf -> vf.iommuGroup(group));
  }

  void splitIommuGroups() {
    if (isOneGroup()) {
      vfio.getLast().iommuGroup(otherGroup(vfio.getFirst().iommuGroup()));
      host.node(vfioNode(vfio.getLast().iommuGroup()));
      lab.addDeviceNodes();
    }
  }

  /** Both USB devices come back. The radio has the modem's number, or else one that was free. */
  void replug(boolean swap) {
    radio.unplug();
    modem.unplug();
    removeNodes("/dev/bus/usb/001/*");
    Collections.swap(usbNumbers, 0, swap ? 1 : 2);
    radio = plugRadio();
    modem = plugModem();
    lab.addDeviceNodes();
  }

  private void removeNodes(String glob) {
    lab.exec("sh", "-c", "for node in " + glob + "; do umount $node && rm $node; done");
  }

  private int otherGroup(int group) {
    return groups.get(1 - groups.indexOf(group));
  }

  private boolean isOneGroup() {
    return vfio.getFirst().iommuGroup() == vfio.getLast().iommuGroup();
  }

  private FakePciFunction addVfioVf(int index) {
    return host.function(FakeHost.address(0xd9, index + 8), "8086", "1889", "vfio-pci", 1)
        .virtualOf(VFIO_PORT, index);
  }

  private FakeUsbDevice plugRadio() {
    return host.usb("1-1", USB_VENDOR, RADIO, usbNumbers.get(0));
  }

  private FakeUsbDevice plugModem() {
    return host.usb("1-2", USB_VENDOR, MODEM, usbNumbers.get(1));
  }

  private List<String> roceNodes(String sysfsClass) {
    return roce.stream()
        .map(vf -> host.path(vf.path() + "/" + sysfsClass))
        .flatMap(directory -> Unchecked.get(() -> Directories.names(directory)).stream())
        .map(name -> "/dev/infiniband/" + name)
        .toList();
  }

  private static String vfioNode(int group) {
    return "/dev/vfio/" + group;
  }
}
