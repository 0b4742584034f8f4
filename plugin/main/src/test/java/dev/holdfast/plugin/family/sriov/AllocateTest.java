package dev.holdfast.plugin.family.sriov;

import static dev.holdfast.plugin.family.sriov.Configs.POOL;
import static dev.holdfast.plugin.family.sriov.Configs.allocate;
import static dev.holdfast.plugin.family.sriov.Configs.file;
import static dev.holdfast.plugin.family.sriov.Configs.info;
import static dev.holdfast.plugin.family.sriov.Configs.pool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.RunningPlugin;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllocateTest {
  private static final String VF = "0000:d8:01.2";

  @TempDir Path node;
  private FakeHost host;

  @BeforeEach
  void createHost() {
    host = Configs.host(node.resolve("host"));
  }

  @Test
  void aNoIommuGroupAppearsUnderItsUsualName() {
    host.write("/sys/kernel/iommu_groups/21/name", "vfio-noiommu");
    host.block("/sys/kernel/iommu_groups/21/name");
    host.remove("/dev/vfio/21");
    host.node("/dev/vfio/noiommu-21");
    Checked checked = allocate(host, VF, "{}");
    assertThat(checked.answeredNodes()).containsExactly("/dev/vfio/vfio", "/dev/vfio/noiommu-21");
    assertThat(
            checked.json().get("answer", "devices").items().getLast().get("containerPath").text())
        .isEqualTo("/dev/vfio/21");
    assertThat(info(checked)).contains("'dev-mount':'/dev/vfio/21'");
  }

  @ParameterizedTest
  @ValueSource(strings = {"uio", "igb_uio", "uio_pci_generic"})
  void aUioDriverGivesItsNode(String driver) {
    host.directory(host.function(VF).bind(driver).path() + "/uio/uio3");
    Checked checked = allocate(host, VF, "{}");
    assertThat(checked.answeredNodes()).containsExactly("/dev/uio3");
    assertThat(info(checked))
        .isEqualTo(
            "{'0000:d8:01.2':{'generic':{'deviceID':'0000:d8:01.2'},'uio':{'mount':'/dev/uio3'}}}");
  }

  @Test
  void vhostNetGivesBothNodesOrNeither() {
    host.node("/dev/vhost-net");
    Checked without = allocate(host, "0000:d8:01.0", "{'NeedVhostNet':true}");
    assertThat(without.answeredNodes()).isEmpty();
    assertThat(without.warnings()).singleElement().asString().contains("vhost_net");
    host.node("/dev/net/tun");
    Checked with = allocate(host, "0000:d8:01.0,0000:d8:01.1", "{'NeedVhostNet':true}");
    assertThat(with.answeredNodes()).containsExactly("/dev/vhost-net", "/dev/net/tun");
    assertThat(info(with))
        .contains("'vhost':{'net-mount':'/dev/vhost-net','tun-mount':'/dev/net/tun'}");
  }

  @Test
  void vdpaPoolsGetTheirOwnTypeAndTellMultus() throws IOException {
    try (InventoryFixture fixture = new InventoryFixture(node.resolve("rig"))) {
      Configs.addVdpa(fixture.host, "0000:3b:00.1", 0, "vhost_vdpa");
      Configs.addVdpa(fixture.host, "0000:3b:00.2", 1, "virtio_vdpa");
      fixture.write(
          "c.json", file(pool("p", "{'vdpaType':'vhost'}"), pool("q", "{'vdpaType':'virtio'}")));
      fixture.start();
      ContainerAllocation vhost = fixture.pool(POOL).allocate(fixture.healthy(POOL));
      assertThat(vhost.devices())
          .containsExactly(ContainerAllocation.DeviceNode.at("/dev/vhost-vdpa-0", "rw"));
      assertThat(vhost.envs().get("PCIDEVICE_INTEL_COM_P_INFO"))
          .contains("\"vdpa\":{\"mount\":\"/dev/vhost-vdpa-0\"}");
      assertThat(vhost.files())
          .map(written -> written.content().replace('"', '\''))
          .containsExactly(
              "{'type':'vdpa','version':'1.1.0','vdpa':{'parent-device':'vdpa0','driver':'vhost','path':'/dev/vhost-vdpa-0','pci-address':'0000:3b:00.1'}}");
      ContainerAllocation virtio =
          fixture.pool("intel.com/q").allocate(fixture.healthy("intel.com/q"));
      assertThat(virtio.devices()).isEmpty();
      assertThat(virtio.envs().get("PCIDEVICE_INTEL_COM_Q_INFO")).contains("\"vdpa\":{}");
      assertThat(virtio.files())
          .map(written -> written.content().replace('"', '\''))
          .containsExactly(
              "{'type':'vdpa','version':'1.1.0','vdpa':{'parent-device':'vdpa1','driver':'virtio','pci-address':'0000:3b:00.2'}}");
    }
  }

  @Test
  void aSubfunctionIsChosenByNumberAndDescribedByItsParent() {
    String parent = host.function("0000:3b:00.0").path();
    host.write(parent + "/mlx5_core.sf.2/sfnum", 88);
    host.write(parent + "/mlx5_core.sf.3/sfnum", 2);
    host.directory(parent + "/mlx5_core.sf.4");
    host.write(parent + "/mlx5_core.eth.0/sfnum", 89);
    host.directory(parent + "/mlx5_core.sf.2/infiniband/mlx5_20");
    host.directory(parent + "/mlx5_core.sf.2/infiniband_verbs/uverbs20");
    Checked checked =
        allocate(
            host,
            "mlx5_core.sf.2",
            "{'auxTypes':['sf'],'devices':['101b'],'pfNames':['ens24np0#80-90'],'isRdma':true}",
            "'deviceType':'auxNetDevice'",
            "'additionalInfo':{'0000:3b:00.0':{'K':'v'}}");
    assertThat(checked.ids(POOL)).containsExactly("mlx5_core.sf.2");
    assertThat(info(checked))
        .isEqualTo(
            "{'mlx5_core.sf.2':{'extra':{'K':'v'},'generic':{'deviceID':'mlx5_core.sf.2'},'rdma':{'rdma_cm':'/dev/infiniband/rdma_cm','rdma_dev':'mlx5_20','uverbs':'/dev/infiniband/uverbs20'}}}");
    assertThat(Configs.check(host, "{'auxTypes':['sf']}", "'deviceType':'auxNetDevice'").ids(POOL))
        .containsExactly("mlx5_core.sf.2", "mlx5_core.sf.3");
  }

  @Test
  void textIsEscapedAndSortedAsGoDoes() throws IOException {
    String emoji = Character.toString(0x1f600);
    String ligature = Character.toString(0xfb01);
    assertThat(
            GoJson.write(
                Map.of(
                    emoji,
                    "",
                    ligature,
                    Map.of(),
                    "a",
                    "<\"\\\n" + (char) 0x1f + (char) 0x2028 + "/>")))
        .isEqualTo(
            "{\"a\":\"\\u003c\\\"\\\\\\n\\u001f\\u2028/\\u003e\",\""
                + ligature
                + "\":{},\""
                + emoji
                + "\":\"\"}");
  }

  @Test
  void eachKindOfCharacterIsEscapedAsGoDoes() throws IOException {
    String unpaired = Character.toString(0xd800);
    String replacement = Character.toString(0xfffd);
    String text = "&\b\f\r\t" + (char) 0x0b + (char) 0x7f + (char) 0x2029 + unpaired;
    assertThat(GoJson.write(Map.of("<" + unpaired, text)))
        .isEqualTo(
            "{\"\\u003c"
                + replacement
                + "\":\"\\u0026\\b\\f\\r\\t\\u000b"
                + (char) 0x7f
                + "\\u2029"
                + replacement
                + "\"}");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void deviceInfoFilesMatchTheReplacedPluginsAndOutlastARestart() throws IOException {
    Map<String, String> config =
        Map.of("HOLDFAST_CONFIG", Samples.path("peer-answers/sriov.config.json").toString());
    Map<String, String> recorded =
        Json.parse(Samples.text("peer-answers/sriov.device-info.json")).textFields();
    try (FakeKubelet kubelet = new FakeKubelet(node)) {
      kubelet.start();
      try (RunningPlugin _ = new RunningPlugin(node, "a", kubelet, config)) {
        for (String resource :
            Json.parse(Samples.text("peer-answers/sriov.answers.json")).fields().keySet()) {
          await().until(() -> kubelet.healthy(resource) > 0);
          kubelet.devices(resource).forEach(device -> kubelet.allocate(resource, device.getId()));
        }
      }
      int lists = kubelet.lists("intel.com/dpdk");
      try (RunningPlugin _ = new RunningPlugin(node, "b", kubelet, config)) {
        await().until(() -> kubelet.lists("intel.com/dpdk") > lists);
      }
    }
    Path directory = node.resolve("devinfo");
    assertThat(Directories.names(directory)).containsExactlyElementsOf(recorded.keySet());
    for (Map.Entry<String, String> expected : recorded.entrySet()) {
      Path file = directory.resolve(expected.getKey());
      // rdma-device came with a later release than the recorded one.
      assertThat(Files.readString(file).replaceFirst(",\"rdma-device\":\"\\w+\"", ""))
          .isEqualTo(expected.getValue());
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
          .isEqualTo("r--r--r--");
    }
    assertThat(directory.resolve("nvidia.com-roce-0000:3b:00.1-device.json"))
        .content()
        .endsWith(",\"rdma-device\":\"mlx5_4\"}}");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aNameOfTheLongestLegalLengthIsServed() throws IOException {
    String prefix = ("d".repeat(60) + ".").repeat(3) + "d".repeat(61);
    String name = "n".repeat(63);
    String resource = prefix + "/" + name;
    Files.writeString(
        Files.createDirectories(node.resolve("config")).resolve("c.json"),
        file(pool(name, "{'drivers':['vfio-pci']}")));
    try (FakeKubelet kubelet = new FakeKubelet(node);
        RunningPlugin _ =
            new RunningPlugin(
                node, "a", kubelet, Map.of(), "--use-cdi", "--resource-prefix=" + prefix)) {
      kubelet.start();
      await().until(() -> kubelet.healthy(resource) == 2);
      ContainerAllocateResponse answer = kubelet.allocate(resource, VF);
      assertThat(answer.getEnvsMap()).containsValue(VF);
      assertThat(answer.getAnnotationsMap().keySet())
          .singleElement()
          .asString()
          .matches("cdi\\.k8s\\.io/\\w{1,63}");
      assertThat(answer.getCdiDevices(0).getName()).isEqualTo(prefix + "/net-pci=" + VF);
      assertThat(Directories.names(node.resolve("cdi"))).hasSize(1);
    }
    assertThat(
            Checked.run(node.resolve("config"), host.root(), "--resource-prefix=" + prefix)
                .warnings())
        .singleElement()
        .asString()
        .contains("no device-info files");
  }
}
