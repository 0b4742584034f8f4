package dev.holdfast.testkit;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** One PCI function of a {@link FakeHost}. */
public record FakePciFunction(FakeHost host, String address) {
  /** Its directory in sysfs, behind the links. */
  public String path() {
    return "/sys/devices/pci" + address.substring(0, 7) + "/" + address;
  }

  void create(String vendor, String device, int numaNode, int iommuGroup) {
    host.write(path() + "/vendor", "0x" + vendor);
    host.write(path() + "/device", "0x" + device);
    host.write(path() + "/numa_node", numaNode);
    pciClass("020000");
    iommuGroup(iommuGroup);
    plug();
  }

  /** Six hex digits. */
  @CanIgnoreReturnValue
  public FakePciFunction pciClass(String code) {
    host.write(path() + "/class", "0x" + code);
    String upper = code.toUpperCase(Locale.ROOT);
    host.write(
        path() + "/modalias",
        "pci:v0000"
            + id("vendor")
            + "d0000"
            + id("device")
            + "sv00000000sd00000000bc"
            + upper.substring(0, 2)
            + "sc"
            + upper.substring(2, 4)
            + "i"
            + upper.substring(4));
    return this;
  }

  @CanIgnoreReturnValue
  public FakePciFunction iommuGroup(int group) {
    host.remove(path() + "/iommu_group/devices/" + address);
    host.link(path() + "/iommu_group", "/sys/kernel/iommu_groups/" + group);
    host.link("/sys/kernel/iommu_groups/" + group + "/devices/" + address, path());
    return this;
  }

  /** Gives each of two functions the other's IOMMU group, as creating them anew can. */
  public void swapIommuGroups(FakePciFunction other) {
    int own = iommuGroup();
    iommuGroup(other.iommuGroup());
    other.iommuGroup(own);
  }

  public int iommuGroup() {
    Path target = Unchecked.get(() -> Files.readSymbolicLink(host.path(path() + "/iommu_group")));
    return Integer.parseInt(String.valueOf(target.getFileName()));
  }

  /** Gives each of two functions the other's uverbs and umad numbers, as a driver reload can. */
  public void swapRdmaNodes(FakePciFunction other) {
    for (String kind : List.of("infiniband_verbs", "infiniband_mad")) {
      String own = names(kind).getLast();
      String others = other.names(kind).getLast();
      host.remove(path() + "/" + kind + "/" + own);
      host.remove(other.path() + "/" + kind + "/" + others);
      host.write(member(kind, others) + "/ibdev", names("infiniband").getFirst());
      host.write(other.member(kind, own) + "/ibdev", other.names("infiniband").getFirst());
    }
  }

  private List<String> names(String directory) {
    return Unchecked.get(() -> Directories.names(host.path(path() + "/" + directory)));
  }

  /** An empty name unbinds it. */
  @CanIgnoreReturnValue
  public FakePciFunction bind(String driver) {
    if (driver.isEmpty()) {
      host.remove(path() + "/driver");
      return this;
    }
    host.link(path() + "/driver", "/sys/bus/pci/drivers/" + driver);
    if (driver.equals("vfio-pci")) {
      host.remove(path() + "/net");
      host.node("/dev/vfio/" + iommuGroup());
    }
    return this;
  }

  @CanIgnoreReturnValue
  public FakePciFunction ethernet(String name) {
    return networkInterface(name, 1);
  }

  @CanIgnoreReturnValue
  public FakePciFunction infiniband(String name) {
    return pciClass("020700").networkInterface(name, 32);
  }

  /** Adds an RDMA device with its nodes. Only an InfiniBand port gets an issm node. */
  @CanIgnoreReturnValue
  public FakePciFunction rdma() {
    int number = host.nextRdmaDevice();
    String name = "mlx5_" + number;
    boolean infiniband = id("class").equals("020700");
    String device = member("infiniband", name);
    host.write(device + "/ports/1/state", "4: ACTIVE");
    host.write(device + "/ports/1/link_layer", infiniband ? "InfiniBand" : "Ethernet");
    host.write(device + "/ports/1/pkeys/0", "0xffff");
    for (String kind : infiniband ? List.of("uverbs", "umad", "issm") : List.of("uverbs", "umad")) {
      host.write(
          member(kind.equals("uverbs") ? "infiniband_verbs" : "infiniband_mad", kind + number)
              + "/ibdev",
          name);
      host.node("/dev/infiniband/" + kind + number);
    }
    return this;
  }

  /** Adds an RDMA device that has only a uverbs node. The type is as in "4: RNIC". */
  public void rdmaWithoutUmad(String nodeType) {
    int number = host.nextRdmaDevice();
    host.write(member("infiniband", "rdma" + number) + "/node_type", nodeType);
    host.write(member("infiniband_verbs", "uverbs" + number) + "/ibdev", "rdma" + number);
    host.node("/dev/infiniband/uverbs" + number);
  }

  @CanIgnoreReturnValue
  public FakePciFunction virtualOf(String physical, int index) {
    String parent = host.function(physical).path();
    host.link(parent + "/virtfn" + index, path());
    host.link(path() + "/physfn", parent);
    host.write(parent + "/sriov_numvfs", index + 1);
    host.write(parent + "/sriov_totalvfs", Math.max(127, index + 1));
    return this;
  }

  public void carrier(String name, boolean up) {
    host.write(path() + "/net/" + name + "/carrier", up ? 1 : 0);
    host.write(path() + "/net/" + name + "/operstate", up ? "up" : "down");
  }

  public void rename(String from, String to) {
    Unchecked.run(
        () -> Files.move(host.path(path() + "/net/" + from), host.path(path() + "/net/" + to)));
    host.remove("/sys/class/net/" + from);
    member("net", to);
  }

  /** Takes it off the bus; {@link #plug} puts it back as it was. */
  public void unplug() {
    host.remove("/sys/bus/pci/devices/" + address);
  }

  public void plug() {
    host.link("/sys/bus/pci/devices/" + address, path());
  }

  private FakePciFunction networkInterface(String name, int type) {
    String directory = member("net", name);
    host.write(directory + "/type", type);
    host.write(directory + "/flags", "0x1003");
    carrier(name, true);
    return this;
  }

  private String member(String kind, String name) {
    String directory = path() + "/" + kind + "/" + name;
    host.link("/sys/class/" + kind + "/" + name, directory);
    host.link(directory + "/device", path());
    return directory;
  }

  private String id(String file) {
    return Unchecked.get(() -> Files.readString(host.path(path() + "/" + file)))
        .strip()
        .substring(2)
        .toUpperCase(Locale.ROOT);
  }
}
