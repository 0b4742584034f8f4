package dev.holdfast.testkit;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.AtomicFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/**
 * A sysfs and /dev tree laid out as Linux lays it out, which a test can change while a plugin reads
 * it.
 */
public final class FakeHost {
  private static final AtomicLong UEVENTS = new AtomicLong();

  private final Path root;
  private final AtomicInteger iommuGroups = new AtomicInteger(10);
  private final AtomicInteger rdmaDevices = new AtomicInteger();

  /** An empty host. */
  public FakeHost(Path root) {
    this.root = root;
    directory("/sys/bus/pci/devices");
    write("/dev/zero", "");
  }

  /**
   * Four ConnectX-6 ports (ens24np0, ens25np0 and ens30np0 on Ethernet, ens31np0 on InfiniBand)
   * with {@code vfs} VFs on the first; an Intel E810 port (ens1f0) with as many, the second half of
   * them on vfio-pci; and 16 CPUs in 2 sockets of 4 cores.
   */
  public static FakeHost standard(Path root, int vfs) {
    FakeHost host = new FakeHost(root);
    host.function("0000:3b:00.0", "15b3", "101b", "mlx5_core", 0).ethernet("ens24np0").rdma();
    host.function("0000:5e:00.0", "15b3", "101b", "mlx5_core", 0).ethernet("ens25np0").rdma();
    host.function("0000:86:00.0", "15b3", "101b", "mlx5_core", 1).ethernet("ens30np0").rdma();
    host.function("0000:af:00.0", "15b3", "101b", "mlx5_core", 1).infiniband("ens31np0").rdma();
    for (int i = 0; i < vfs; i++) {
      host.function(address(0x3b, i + 1), "15b3", "101c", "mlx5_core", 0)
          .ethernet("ens24v" + i)
          .rdma()
          .virtualOf("0000:3b:00.0", i);
    }
    host.function("0000:d8:00.0", "8086", "159b", "ice", 1).ethernet("ens1f0");
    for (int i = 0; i < vfs; i++) {
      FakePciFunction vf =
          host.function(address(0xd8, i + 8), "8086", "1889", i < vfs / 2 ? "iavf" : "vfio-pci", 1)
              .virtualOf("0000:d8:00.0", i);
      if (i < vfs / 2) {
        vf.ethernet("ens1f0v" + i);
      }
    }
    host.write("/sys/module/ib_core/parameters/netns_mode", "Y");
    host.node("/dev/infiniband/rdma_cm");
    host.node("/dev/vfio/vfio");
    host.cpus(2, 4);
    host.write(
        "/proc/1/net/route",
        "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT");
    return host;
  }

  /** The address of function number {@code index}, counted from the start of a bus. */
  public static String address(int bus, int index) {
    return String.format("0000:%02x:%02x.%d", bus + index / 256, index % 256 / 8, index % 8);
  }

  public Path root() {
    return root;
  }

  /** Adds a network controller. */
  public FakePciFunction function(
      String address, String vendor, String device, String driver, int numaNode) {
    FakePciFunction function = function(address);
    function.create(vendor, device, numaNode, iommuGroups.getAndIncrement());
    return function.bind(driver);
  }

  /** A function that is already there. */
  public FakePciFunction function(String address) {
    return new FakePciFunction(this, address);
  }

  /** Two threads a core, with all first threads numbered first, and a NUMA node per socket. */
  public void cpus(int sockets, int coresPerSocket) {
    int cores = sockets * coresPerSocket;
    for (String list : List.of("online", "present", "possible")) {
      write("/sys/devices/system/cpu/" + list, "0-" + (2 * cores - 1));
    }
    for (int cpu = 0; cpu < 2 * cores; cpu++) {
      int core = cpu % cores;
      int socket = core / coresPerSocket;
      String path = "/sys/devices/system/cpu/cpu" + cpu;
      write(path + "/topology/physical_package_id", socket);
      write(path + "/topology/core_id", core % coresPerSocket);
      write(path + "/topology/thread_siblings_list", core + "," + (core + cores));
      link(path + "/node" + socket, "/sys/devices/system/node/node" + socket);
    }
    write("/sys/devices/system/node/online", "0-" + (sockets - 1));
    for (int socket = 0; socket < sockets; socket++) {
      int first = socket * coresPerSocket;
      int last = first + coresPerSocket - 1;
      write(
          "/sys/devices/system/node/node" + socket + "/cpulist",
          first + "-" + last + "," + (first + cores) + "-" + (last + cores));
    }
  }

  /** Plugs a device into a port of the first USB, such as "1-2", where it gets this number. */
  @CanIgnoreReturnValue
  public FakeUsbDevice usb(String port, String vendor, String product, int number) {
    FakeUsbDevice device = new FakeUsbDevice(this, port, number);
    device.plug(vendor, product);
    return device;
  }

  /** The paths of all device nodes. */
  public List<String> nodes() {
    return Unchecked.get(() -> {
      try (Stream<Path> files = Files.walk(path("/dev"))) {
        return files
            .filter(Files::isRegularFile)
            .map(file -> "/" + root.relativize(file))
            .sorted()
            .toList();
      }
    });
  }

  /** An empty file stands in for a device node. */
  public void node(String hostPath) {
    write(hostPath, "");
    announce();
  }

  public Path path(String hostPath) {
    return Path.of(root.toString(), hostPath);
  }

  /** Replaces the file at once, as a sysfs attribute changes. */
  public void write(String hostPath, Object content) {
    Unchecked.run(() -> AtomicFiles.replace(path(hostPath), content + "\n", "rw-r--r--", false));
  }

  public void directory(String hostPath) {
    Unchecked.run(() -> Files.createDirectories(path(hostPath)));
  }

  /** Makes a relative link to a directory, and the directory. */
  public void link(String hostPath, String target) {
    directory(target);
    Path link = path(hostPath);
    Path parent = requireNonNull(link.getParent());
    Unchecked.run(() -> {
      Files.createDirectories(parent);
      Files.deleteIfExists(link);
      Files.createSymbolicLink(link, parent.toRealPath().relativize(path(target).toRealPath()));
    });
    announce();
  }

  /** Deletes a file, a link or a whole directory. */
  public void remove(String hostPath) {
    Trees.delete(path(hostPath));
    announce();
  }

  /** Turns a file into a FIFO, on which a read blocks as on a busy driver's attribute. */
  public void block(String hostPath) {
    Path fifo = path(hostPath + ".fifo");
    Unchecked.run(() -> {
      if (new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor() != 0) {
        throw new IOException("mkfifo failed");
      }
      Files.move(fifo, path(hostPath), StandardCopyOption.ATOMIC_MOVE);
    });
    announce();
  }

  /** As the kernel does when a device comes or goes, and does not when an attribute changes. */
  private synchronized void announce() {
    write("/sys/kernel/uevent_seqnum", UEVENTS.incrementAndGet());
  }

  int nextRdmaDevice() {
    return rdmaDevices.getAndIncrement();
  }
}
