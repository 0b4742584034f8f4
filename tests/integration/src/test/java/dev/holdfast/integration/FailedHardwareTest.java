package dev.holdfast.integration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Both programs name what has failed, over real sockets. */
@EnabledOnOs(OS.LINUX)
class FailedHardwareTest {
  private static final String SERIAL = "devic.es/serial";

  @Test
  void aLinkAnAdapterAndAVfAreNamedAndTheirPodsTold(@TempDir Path root) throws IOException {
    try (FakeNode node = new FakeNode(root, 4)) {
      node.writeConfig(
          "rdma.json", RdmaConfigs.file(RdmaConfigs.pool("a", 4, "ens25np0", "ens30np0")));
      node.writeConfig("sriov.json", SriovConfigs.file(Map.of("vfs", "0-3")));
      node.host.node("/dev/ttyA0");
      node.host.node("/dev/ttyA1");
      node.writeConfig(
          "serial.yaml", "devices: [{name: serial, groups: [{paths: [{path: /dev/ttyA*}]}]}]");
      node.api.setAllocatable(SERIAL, "2");
      node.variables.putAll(Map.of("WATCHDOG_NODE_GRACE", "4s", "WATCHDOG_POD_EVENTS", "true"));
      node.api.setAllocatable("rdma/a", "4");
      node.api.setAllocatable("intel.com/vfs", "4");
      node.start();
      node.kubelet.admit("shares", "rdma/a", "0");
      node.kubelet.admit("has-vf", "intel.com/vfs", "0000:d8:01.3");
      node.kubelet.admit(
          "reader",
          SERIAL,
          node.kubelet.devices(SERIAL).stream().map(ListedDevice::getId).toArray(String[]::new));

      node.host.function("0000:d8:00.0").carrier("ens1f0", false);
      awaitTold(node, "has-vf", "the link of 0000:d8:00.0 (ens1f0) is down");
      node.host.function("0000:d8:00.0").carrier("ens1f0", true);
      Wait.until("its end", () -> node.api.reasons().contains("ResourceRestored"));

      node.endPrograms();
      node.host.function("0000:86:00.0").unplug();
      node.host.remove("/dev/infiniband/umad2");
      node.host.function("0000:d8:01.3").unplug();
      node.host.remove("/dev/ttyA1");
      node.launchPrograms();
      awaitTold(node, "reader", "/dev/ttyA1 is missing");
      awaitTold(node, "shares", "0000:86:00.0 (ens30np0) is missing");
      awaitTold(node, "shares", "/dev/infiniband/umad2, which is gone");
      awaitTold(node, "has-vf", "0000:d8:01.3 on ens1f0 is missing");
      assertThat(node.get("/metrics"))
          .contains(
              "holdfast_device_fault{resource=\"rdma/a\",device=\"0000:86:00.0\",interface=\"ens30np0\",state=\"missing\"}"
                  + " 1");
      JsonValue failed =
          Json.parse(node.command("status", "-o", "json").text())
              .get("resources")
              .items()
              .get(1)
              .get("failedDevices")
              .items()
              .getFirst();
      assertThat(failed.get("device").text()).isEqualTo("0000:d8:01.3");
      assertThat(failed.get("pods").textItems()).containsExactly("default/has-vf");
    }
  }

  private static void awaitTold(FakeNode node, String pod, String text) {
    Wait.until(
        pod + " to be told " + text,
        () ->
            node.api.events().stream()
                .anyMatch(event ->
                    event.get("regarding", "name").text().equals(pod)
                        && event.get("note").text().contains(text)));
  }
}
