package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.Directories;
import dev.holdfast.e2e.lab.ContainerSpecs;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.FakeUsbDevice;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Device nodes get other numbers under a running pod, with no reboot. The kubelet would start that
 * pod's next container with the answer that it has stored.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DeviceRenumberingTest extends OwnershipTestBase {
  private static final String ROCE = "intel.com/roce";
  private static final String DPDK = "intel.com/dpdk";
  private static final String GPS = "example.com/gps";
  private static final String MODEM = "example.com/modem";
  private static final String REFUSAL = "this container may not start, because";
  private static final int MINOR_OF_TTY_4 = 3;
  private static final int MINOR_OF_TTY_5 = 5;

  private FakeUsbDevice gps;
  private FakeUsbDevice modem;

  @BeforeAll
  void deploy() {
    addVfioVf(4, 40);
    gps = plugGps(14, "ttyUSB4");
    modem = plugModem(15, "ttyUSB5");
    lab.addDistinctDeviceNode("/dev/ttyUSB5");
    // Without privileges, runc takes a device from the node's path of the same name as in the
    // container.
    List.of("/dev/gps", "/dev/modem", "/dev/bus/usb/001/016", "/dev/bus/usb/001/017")
        .forEach(lab.host()::node);
    lab.addDeviceNodes();
    holdfast.deploy(
        Map.of(
            "sriov.yaml",
            """
            resourceList:
              - {resourceName: roce, selectors: {pfNames: ["ens24np0#0-2"], isRdma: true}}
              - {resourceName: dpdk, selectors: {drivers: [vfio-pci]}}
            """,
            "usb.yaml",
            """
            domain: example.com
            devices:
              - {name: gps, groups: [{usb: [{vendor: "1546", product: "01a7", nodes: {tty: /dev/gps}}]}]}
              - {name: modem, groups: [{usb: [{vendor: "2c7c", product: "0125", nodes: {tty: /dev/modem}}]}]}
            """),
        Map.of());
  }

  @Test
  void twoVfsSwapTheirUverbsNumbers() {
    swapUnderAPod(ROCE, this::uverbsNode, FakePciFunction::swapRdmaNodes);
  }

  @Test
  void twoVfsSwapTheirIommuGroups() {
    swapUnderAPod(DPDK, vf -> "/dev/vfio/" + vf.iommuGroup(), FakePciFunction::swapIommuGroups);
  }

  @Test
  void twoSerialDevicesArePluggedInAgainAndSwapTheirNumbers() {
    kubelet.awaitCounts(Map.of(GPS, 1, MODEM, 1));
    String holder = pods.run(Map.of(GPS, 1));
    assertThat(minorNumber(holder, "/dev/gps")).isEqualTo(MINOR_OF_TTY_4);

    gps.unplug();
    modem.unplug();
    modem = plugModem(16, "ttyUSB4");
    gps = plugGps(17, "ttyUSB5");
    assertAlert("StaleAllocation", "delete the pod default/" + holder, "/dev/ttyUSB4");
    awaitStatusLine("withheld", "default/" + holder, "/dev/ttyUSB4");
    kubelet.awaitAllocatable(Map.of(MODEM, 0));
    String second = schedulePending(MODEM);
    assertCannotRestart(holder, "/dev/gps");

    lab.kubectl("delete pod " + holder);
    assertAloneWith(second, "/dev/bus/usb/001/016");
    assertThat(minorNumber(second, "/dev/modem")).isEqualTo(MINOR_OF_TTY_4);
    assertThat(minorNumber(pods.run(Map.of(GPS, 1)), "/dev/gps")).isEqualTo(MINOR_OF_TTY_5);
    awaitNoAlert();
  }

  /** This test comes last, because it removes Holdfast. */
  @Test
  @Order(Integer.MAX_VALUE)
  void onceTheNumbersAreBackAContainerRestartsWithoutThePlugin() {
    kubelet.awaitCounts(Map.of(ROCE, 3));
    String holder = pods.run(Map.of(ROCE, 1));
    FakePciFunction held = vfOf(holder, ROCE);
    FakePciFunction free = freeVf(ROCE, List.of(held));
    held.swapRdmaNodes(free);
    assertAlert("StaleAllocation", "delete the pod default/" + holder);
    held.swapRdmaNodes(free);
    kubelet.awaitCounts(Map.of(ROCE, 3));
    awaitNoAlert();

    holdfast.remove();
    kubelet.awaitCounts(Map.of(ROCE, 0));
    pods.proveRestarts(holder);
    assertAloneWith(holder, uverbsNode(held));
  }

  /** Of the pool's three VFs, the holder's swaps with the free one, and the neighbour's stays. */
  private void swapUnderAPod(
      String resource,
      Function<FakePciFunction, String> nodeOf,
      BiConsumer<FakePciFunction, FakePciFunction> swap) {
    kubelet.awaitCounts(Map.of(resource, 3));
    String holder = pods.create(Map.of(resource, 1));
    String neighbour = pods.create(Map.of(resource, 1));
    FakePciFunction held = vfOf(holder, resource);
    FakePciFunction neighbours = vfOf(neighbour, resource);
    FakePciFunction free = freeVf(resource, List.of(held, neighbours));
    String oldNode = nodeOf.apply(held);

    swap.accept(held, free);
    assertAlert(
        "StaleAllocation",
        "delete the pod default/" + holder,
        "was " + held.address() + " and is now " + free.address());
    awaitStatusLine("withheld", free.address(), "default/" + holder);
    assertAloneWith(holder, oldNode);
    assertCannotRestart(holder, oldNode);
    pods.proveRestarts(neighbour);
    assertAloneWith(neighbour, nodeOf.apply(neighbours));
    assertThat(events.of("StaleAllocation"))
        .noneMatch(event -> event.message().matches("(?s).*default/" + neighbour + "\\b.*"));
    kubelet.awaitAllocatable(Map.of(resource, 2));
    String second = schedulePending(resource);

    lab.kubectl("delete pod " + holder);
    assertAloneWith(second, nodeOf.apply(vfOf(second, resource)));
    kubelet.awaitCounts(Map.of(resource, 3));
    String third = pods.create(Map.of(resource, 1));
    assertAloneWith(third, nodeOf.apply(vfOf(third, resource)));
    awaitNoAlert();
  }

  private void assertCannotRestart(String pod, String node) {
    pods.crash(pod);
    pods.awaitEvent(pod, REFUSAL);
    assertThat(podsWith(node)).as("the pods with " + node).isEmpty();
  }

  private FakePciFunction vfOf(String pod, String resource) {
    String variable = "PCIDEVICE_" + resource.toUpperCase(Locale.ROOT).replaceAll("[./]", "_");
    return lab.host().function(pods.variable(pods.awaitRunning(pod), variable));
  }

  private FakePciFunction freeVf(String resource, List<FakePciFunction> taken) {
    return kubelet.listed().get(resource).stream()
        .map(lab.host()::function)
        .filter(vf -> !taken.contains(vf))
        .findFirst()
        .orElseThrow();
  }

  private String uverbsNode(FakePciFunction vf) {
    return "/dev/infiniband/"
        + Unchecked.get(() -> Directories.names(lab.host().path(vf.path() + "/infiniband_verbs")))
            .getFirst();
  }

  private FakeUsbDevice plugGps(int number, String tty) {
    return lab.host().usb("1-1", "1546", "01a7", number).node(0, tty);
  }

  private FakeUsbDevice plugModem(int number, String tty) {
    return lab.host().usb("1-2", "2c7c", "0125", number).node(0, tty);
  }

  private long minorNumber(String pod, String path) {
    Wait.until(pod + " to run", () -> pods.containerId(pod).isPresent());
    return new ContainerSpecs(lab)
        .of(pod).get("linux", "devices").items().stream()
            .filter(device -> device.get("path").text().equals(path))
            .findFirst()
            .orElseThrow()
            .get("minor")
            .number();
  }
}
