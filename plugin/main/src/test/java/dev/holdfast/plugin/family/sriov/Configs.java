package dev.holdfast.plugin.family.sriov;

import dev.holdfast.plugin.Checked;
import dev.holdfast.testkit.FakeHost;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Short ways to write SR-IOV config. Single quotes stand for double ones. */
final class Configs {
  static final String POOL = "intel.com/p";

  private Configs() {}

  static String file(String... pools) {
    return ("{'resourceList':[" + String.join(",", pools) + "]}").replace('\'', '"');
  }

  static String pool(String name, String selectors, String... more) {
    return "{'resourceName':'"
        + name
        + "','selectors':"
        + selectors
        + Stream.of(more).map(key -> "," + key).collect(Collectors.joining())
        + "}";
  }

  /** Checks a file whose only pool is {@link #POOL}. */
  static Checked check(FakeHost host, String selectors, String... more) {
    return Checked.text(host, "config.json", file(pool("p", selectors, more)));
  }

  static Checked allocate(FakeHost host, String ids, String selectors, String... more) {
    return Checked.text(
        host, "config.json", file(pool("p", selectors, more)), "--allocate", POOL + "=" + ids);
  }

  static String info(Checked checked) {
    return checked
        .json()
        .get("answer", "envs", "PCIDEVICE_INTEL_COM_P_INFO")
        .text()
        .replace('"', '\'');
  }

  /** The standard host, whose default route leaves through no PCI function. */
  static FakeHost host(Path root) {
    FakeHost host = FakeHost.standard(root, 4);
    defaultRoute(host, "tun0");
    return host;
  }

  static void defaultRoute(FakeHost host, String name) {
    host.write("/proc/1/net/route", routes(name));
  }

  static String routes(String name) {
    return "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT\n"
        + name
        + "\t00000000\t0100000A\t0003\t0\t0\t0\t00000000\t0\t0\t0\n"
        + "ens1f0v1\t00000000\t0100000A\t0003\t0\t0\t0\t00000080\t0\t0\t0\n"
        + "ens1f0v1\t0000000A\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\t0\t0";
  }

  /** Adds VFs on a bus of their own, and returns their addresses. */
  static List<String> addVfs(
      FakeHost host, String pf, int bus, int count, String vendor, String device, String driver) {
    List<String> addresses =
        IntStream.range(0, count).mapToObj(i -> FakeHost.address(bus, i)).toList();
    for (int i = 0; i < count; i++) {
      host.function(addresses.get(i), vendor, device, driver, 0).virtualOf(pf, i);
    }
    return addresses;
  }

  static void addVdpa(FakeHost host, String address, int number, String driver) {
    String path = host.function(address).path() + "/vdpa" + number;
    host.link("/sys/bus/vdpa/devices/vdpa" + number, path);
    host.link(path + "/driver", "/sys/bus/vdpa/drivers/" + driver);
    if (driver.equals("vhost_vdpa")) {
      host.directory(path + "/vhost-vdpa-" + number);
      host.node("/dev/vhost-vdpa-" + number);
    }
  }
}
