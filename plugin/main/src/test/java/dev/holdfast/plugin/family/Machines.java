package dev.holdfast.plugin.family;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * Sysfs trees of whole machines. Each is there twice: as a snapshot that another project published,
 * which a plain clone lacks, and as a tree that is generated here with the same quirks.
 */
public enum Machines {
  GENERATED,
  PUBLISHED;

  private static final String CPUS = "/sys/devices/system/cpu";
  private static final String NODES = "/sys/devices/system/node";

  /** Lays the machine out under {@code root}, or skips the test if its snapshot is absent. */
  public void install(String machine, Path root) {
    if (this == PUBLISHED) {
      Path archive = Samples.external("sysfs/" + machine + ".tar.gz");
      assumeTrue(Files.exists(archive), archive + " is absent; set HOLDFAST_TEST_DATA to run this");
      Trees.unpack(archive, root);
      return;
    }
    FakeHost host = new FakeHost(root);
    switch (machine) {
      case "ib-connectx3-2socket" -> infiniBandOfAnotherSubclass(host);
      case "ib-qlogic-4socket" -> infiniBandOnTheSerialBus(host);
      case "connectx4-no-rdma-class-2socket-smt" -> rdmaDriverNotLoaded(host);
      case "sriov-i350-8vf-2socket-smt" -> interleavedVfs(host);
      case "cpu-2socket-6node-112" -> nodesWithoutCpus(host);
      case "cpu-power9-smt4-sparse" -> sparseNumbers(host);
      case "cpu-offline-cpu0" -> firstCpuAndNodeOffline(host);
      default -> throw new IllegalArgumentException(machine);
    }
  }

  /** The adapter has the class "other network controller", and a class link dangles. */
  private static void infiniBandOfAnotherSubclass(FakeHost host) {
    cpus(host, 16, "0-15", IntStream::of, cpu -> cpu / 8);
    host.function("0000:02:00.0", "8086", "1521", "igb", 0).ethernet("eth0");
    host.function("0000:02:00.3", "8086", "1521", "igb", 0).ethernet("eth1").carrier("eth1", false);
    host.function("0000:82:00.0", "15b3", "1003", "mlx4_core", 1)
        .infiniband("ib0")
        .rdma()
        .pciClass("028000");
    host.link("/sys/class/infiniband/gone0", "/sys/devices/virtual/gone0");
    host.remove("/sys/devices/virtual/gone0");
    removeRdmaClasses(host);
  }

  /** The adapter is no network controller, and the Ethernet ports have no NUMA node. */
  private static void infiniBandOnTheSerialBus(FakeHost host) {
    cpus(host, 40, "0-39", IntStream::of, cpu -> cpu % 4);
    for (int port = 0; port < 4; port++) {
      host.function(FakeHost.address(2 + port / 2, port % 2), "14e4", "1639", "bnx2", -1)
          .ethernet("eth" + port);
    }
    host.function("0000:43:00.0", "1077", "7322", "ib_qib", 2)
        .infiniband("ib0")
        .rdma()
        .pciClass("0c0600");
    removeRdmaClasses(host);
  }

  /** Two adapters have neither an interface nor an RDMA device, and two PFs have no VFs yet. */
  private static void rdmaDriverNotLoaded(FakeHost host) {
    cpus(host, 32, "0-31", twoThreads(16), cpu -> cpu % 16 / 8);
    for (String address : List.of("0000:1a:00.0", "0000:3e:00.0")) {
      host.function(address, "15b3", "1013", "mlx5_core", 0).pciClass("020700");
    }
    for (int port = 0; port < 2; port++) {
      FakePciFunction pf =
          host.function(FakeHost.address(0x60, port), "8086", "37d2", "i40e", 0)
              .ethernet("eth" + port);
      host.write(pf.path() + "/sriov_numvfs", 0);
      host.write(pf.path() + "/sriov_totalvfs", 64);
    }
  }

  /** The VFs of two PFs alternate. The list of online CPUs and most attributes are absent. */
  private static void interleavedVfs(FakeHost host) {
    cpus(host, 24, "0-23", twoThreads(12), cpu -> cpu % 2);
    host.remove(CPUS + "/online");
    for (int port = 0; port < 2; port++) {
      String name = "enp5s0f" + port;
      FakePciFunction pf = host.function(FakeHost.address(5, port), "8086", "1521", "igb", port);
      host.directory(pf.path() + "/net/" + name);
      for (int index = 0; index < 4; index++) {
        String address = FakeHost.address(5, 0x80 + 4 * index + port);
        FakePciFunction vf =
            host.function(address, "8086", "1520", "igbvf", port).virtualOf(pf.address(), index);
        host.directory(vf.path() + "/net/" + name + "v" + index);
        host.remove(vf.path() + "/iommu_group");
      }
    }
  }

  private static void nodesWithoutCpus(FakeHost host) {
    cpus(host, 112, "0-111", twoThreads(56), cpu -> cpu % 4);
    IntStream.of(4, 5).forEach(node -> host.write(NODES + "/node" + node + "/cpulist", ""));
  }

  /** Four adjacent threads a core, with gaps among the online CPUs and among the nodes. */
  private static void sparseNumbers(FakeHost host) {
    cpus(
        host,
        176,
        "0-15,88-103",
        cpu -> IntStream.rangeClosed(cpu & ~3, cpu | 3),
        cpu -> cpu / 88 * 8);
    IntStream.rangeClosed(250, 255)
        .forEach(node -> host.write(NODES + "/node" + node + "/cpulist", ""));
  }

  /** Only a dangling link in each CPU's directory tells that it is on node 0. */
  private static void firstCpuAndNodeOffline(FakeHost host) {
    cpus(host, 24, "4-20", IntStream::of, cpu -> cpu % 2);
    for (int cpu = 0; cpu < 24; cpu++) {
      host.link(CPUS + "/cpu" + cpu + "/node" + cpu % 2, NODES + "/node" + cpu % 2);
    }
    host.remove(NODES + "/node0");
  }

  /** A node lists its offline CPUs too, and an offline CPU has no topology. */
  private static void cpus(
      FakeHost host,
      int present,
      String online,
      IntFunction<IntStream> threads,
      IntUnaryOperator nodeOf) {
    host.write(CPUS + "/online", online);
    for (int cpu : CpuList.parse(online).stream().toArray()) {
      host.write(
          CPUS + "/cpu" + cpu + "/topology/thread_siblings_list", CpuList.of(threads.apply(cpu)));
    }
    for (int node : IntStream.range(0, present).map(nodeOf).distinct().toArray()) {
      IntStream own = IntStream.range(0, present).filter(cpu -> nodeOf.applyAsInt(cpu) == node);
      host.write(NODES + "/node" + node + "/cpulist", CpuList.of(own));
    }
  }

  private static IntFunction<IntStream> twoThreads(int cores) {
    return cpu -> IntStream.of(cpu % cores, cpu % cores + cores);
  }

  /** The character devices are then listed only under their PCI function. */
  private static void removeRdmaClasses(FakeHost host) {
    List.of("/sys/class/infiniband_verbs", "/sys/class/infiniband_mad", "/dev/infiniband")
        .forEach(host::remove);
  }
}
