package dev.holdfast.plugin.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a device tells about its place in the machine, and how much of it the kubelet sees. */
class DeviceAttributesTest {
  private static final String VFS = "intel.com/p";
  private static final String CPUS = "nokia.k8s.io/exclusive";
  private static final String VF = "0000:d8:01.0";

  @AutoClose private InventoryFixture fixture;

  @BeforeEach
  void createNode(@TempDir Path root) {
    fixture = new InventoryFixture(root);
  }

  @Test
  void aVfKnowsWhereItIs() {
    startSriov(VF, false);
    assertThat(device(VFS, VF).attributes().parentPort()).hasValue("0000:d8:00.0");
    assertThat(device(VFS, VF).attributes().numaNode()).hasValue(1);
    assertThat(device(VFS, VF).numaNode()).hasValue(1);
  }

  @Test
  void aPfHasNoParentPort() {
    startSriov("0000:5e:00.0", false);
    assertThat(device(VFS, "0000:5e:00.0").attributes().parentPort()).isEmpty();
  }

  @Test
  void excludeTopologyHidesTheNumaNodeOnlyFromTheKubelet() {
    startSriov(VF, true);
    assertThat(device(VFS, VF).attributes().numaNode()).hasValue(1);
    assertThat(device(VFS, VF).numaNode()).isEmpty();
  }

  @Test
  void anUnreadableNumaNodeIsNoProblem() {
    String attribute = fixture.host.function(VF).path() + "/numa_node";
    fixture.host.remove(attribute);
    fixture.host.directory(attribute);
    startSriov(VF, true);
    assertThat(device(VFS, VF).attributes().numaNode()).isEmpty();
    assertThat(fixture.problems()).isEmpty();
  }

  @Test
  void aMissingDeviceKeepsItsAttributes() {
    startSriov(VF, false);
    Device before = device(VFS, VF);
    fixture.host.function(VF).unplug();
    fixture.settle();
    assertThat(device(VFS, VF)).isEqualTo(new Device(VF, false, before.attributes()));
  }

  @Test
  void aCpuKnowsItsRealCoreWhereTheSiblingRuleIsWrong() {
    for (int cpu = 0; cpu < 16; cpu++) {
      String siblings = "/sys/devices/system/cpu/cpu" + cpu + "/topology/thread_siblings_list";
      fixture.host.write(siblings, (cpu & ~1) + "-" + (cpu | 1));
    }
    startCpus("{cpus: '2-5', hyperThreadingPolicy: multiThreaded}");
    assertThat(fixture.pool(CPUS).devices().list())
        .map(device -> device.attributes().core().orElseThrow())
        .containsExactly(2, 2, 4, 4);
  }

  @Test
  void anAttributeThatTheKubeletCannotSeeMakesNoNewList() {
    startCpus("{cpus: 10}");
    Devices before = fixture.pool(CPUS).devices();
    assertThat(device(CPUS, "10").attributes().core()).hasValue(2);
    fixture.host.write("/sys/devices/system/cpu/online", "0-1,3-15");
    fixture.settle();
    assertThat(device(CPUS, "10").attributes().core()).hasValue(10);
    assertThat(fixture.pool(CPUS).devices()).isEqualTo(before).hasSameHashCodeAs(before);
  }

  @Test
  void whatTheKubeletSeesMakesANewList() {
    Device device = onNumaNode("a", 0);
    assertThat(
            List.of(
                List.of(device.unhealthy()),
                List.of(onNumaNode("b", 0)),
                List.of(onNumaNode("a", 1)),
                List.of(device, device)))
        .map(Devices.Listed::new)
        .doesNotContain(new Devices.Listed(List.of(device)));
  }

  @Test
  void devicesWithoutAttributesShareOneObject() {
    assertThat(new Devices.Numbered(2, 1).list())
        .allSatisfy(device -> assertThat(device.attributes()).isSameAs(Device.Attributes.NONE));
  }

  private static Device onNumaNode(String id, int node) {
    return new Device(
        id,
        true,
        new Device.Attributes(OptionalInt.of(node), false, Optional.empty(), OptionalInt.empty()));
  }

  private Device device(String pool, String id) {
    return fixture.pool(pool).devices().find(id).orElseThrow();
  }

  private void startSriov(String address, boolean excludeTopology) {
    Object pool =
        Json.object()
            .with("resourceName", "p")
            .with("excludeTopology", excludeTopology)
            .with("selectors", Map.of("pciAddresses", List.of(address)));
    fixture.write("sriov.json", Json.compact(Map.of("resourceList", List.of(pool))));
    fixture.start();
  }

  private void startCpus(String pool) {
    fixture.write("poolconfig-a.yaml", "pools: {exclusive: " + pool + "}");
    fixture.start();
  }
}
