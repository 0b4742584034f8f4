package dev.holdfast.plugin.family.sriov;

import static dev.holdfast.plugin.family.sriov.Configs.POOL;
import static dev.holdfast.plugin.family.sriov.Configs.check;
import static dev.holdfast.plugin.family.sriov.Configs.file;
import static dev.holdfast.plugin.family.sriov.Configs.pool;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.Checked;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.RdmaConfigs;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectorsTest {
  @TempDir Path root;
  private FakeHost host;

  @BeforeEach
  void createHost() {
    host = Configs.host(root);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'vendors':['8086']} | d8:01.0 d8:01.1 d8:01.2 d8:01.3
          {'devices':['101b']} | 5e:00.0 86:00.0 af:00.0
          {'vendors':['8086'],'drivers':['iavf','ice']} | d8:01.0 d8:01.1
          {'pciAddresses':['0000:5e:00.0','0000:3b:00.0']} | 5e:00.0
          {'PFNAMES':['ENS1F0#0,2-9']} | d8:01.0 d8:01.2 d8:01.3
          {'pfNames':['ens25np0']} |
          {'rootDevices':['0000:3B:00.0#1-2'],'pfNames':['ens24np0#2-3']} | 3b:00.3
          {'linkTypes':['infiniband']} | af:00.0
          {'linkTypes':['ether'],'drivers':['vfio-pci']} | d8:01.2 d8:01.3
          {'pKeys':['0xffff']} | af:00.0
          {'isRdma':true,'devices':['101c','1889']} | 3b:00.1 3b:00.2 3b:00.3 3b:00.4
          {'isRdma':false,'vendors':[],'drivers':['iavf'],'pKeys':null} | d8:01.0 d8:01.1
          [{'pfNames':['ens1f0#1']},{'pfNames':['ens1f0#0-1']}] | d8:01.0 d8:01.1
          """)
  void selectsWhatTheReplacedPluginSelects(String selectors, String expected) {
    Checked checked = check(host, selectors);
    assertThat(String.join(" ", checked.ids(POOL)).replace("0000:", ""))
        .isEqualTo(Objects.toString(expected, ""));
    assertThat(checked.json().get("problems").items()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'vendors':['0x15B3'],'linkTypes':['infiniband']} | af:00.0 | read as "15b3"
          {'pciAddresses':['5E:00.0']} | 5e:00.0 | read as "0000:5e:00.0"
          {'rootDevices':['d8:00.0#3']} | d8:01.3 | read as "0000:d8:00.0"
          {'pKeys':['0x1']} | af:00.0 | read as "0x0001"
          {'pfNames':['ens1f0#0','ens1f0#1']} | d8:01.0 | only the first entry
          {'pfNames':['ens1f0#0'],'auxTypes':['sf']} | d8:01.0 | does not apply
          """)
  void readsLooseSpellingsAndSaysSo(String selectors, String id, String remark) {
    host.write("/sys/class/infiniband/mlx5_3/ports/1/pkeys/0", "0x0001");
    Checked checked = check(host, selectors);
    assertThat(checked.ids(POOL)).containsExactly("0000:" + id);
    assertThat(checked.warnings()).singleElement().asString().contains(remark);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'pfName':['ens1f0']} | nearest known key is pfNames
          {'pfNames':['ens1f0#3-1']} | lower number first
          {'pfNames':['ens1f0#1, 2']} | without spaces
          {'pfNames':['ens1f0#1#2']} | without spaces
          {'vendors':'8086'} | write a list
          {'isRdma':'true'} | true or false
          {'isRdma':true,'vdpaType':'vhost'} | exclude each other
          [] | the list is empty
          null | selectors is missing
          {},'deviceType':'netdevice' | write netDevice
          {},'deviceType':'auxNetDevice' | auxTypes is missing
          {'auxTypes':['sf','eth']},'deviceType':'auxNetDevice' | found the auxTypes
          """)
  void aFaultRejectsItsPoolAndNoOther(String selectors, String advice) {
    Checked checked =
        Checked.text(
            host, "config.json", file(pool("p", selectors), pool("good", "{'drivers':['iavf']}")));
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("config.json:1:", "resourceList[0]", advice);
    assertThat(checked.resources()).containsExactly("intel.com/good");
  }

  @Test
  void anEmptySelectorTakesEveryBoundFunctionExceptPfsWithVfs() {
    host.function("0000:86:00.0").bind("");
    assertThat(check(host, "{}").ids(POOL))
        .hasSize(10)
        .doesNotContain("0000:3b:00.0", "0000:d8:00.0", "0000:86:00.0");
  }

  @Test
  void selectsByAcpiIndex() {
    host.write(host.function("0000:86:00.0").path() + "/acpi_index", 7);
    assertThat(check(host, "{'acpiIndexes':['7']}").ids(POOL)).containsExactly("0000:86:00.0");
  }

  @Test
  void anAcceleratorWithVfsIsOfferedBesideThem() {
    host.function("0000:20:00.0", "8086", "0d5c", "pci-pf-stub", 0).pciClass("120000");
    host.function("0000:21:00.0", "8086", "0d5d", "vfio-pci", 0)
        .pciClass("120000")
        .virtualOf("0000:20:00.0", 0);
    assertThat(check(host, "{'vendors':['8086']}", "'deviceType':'accelerator'").ids(POOL))
        .containsExactly("0000:20:00.0", "0000:21:00.0");
  }

  @Test
  void theFirstPoolWinsAndTheSecondIsWarned() {
    Checked checked =
        Checked.text(
            host,
            "config.json",
            file(pool("broad", "{'vendors':['8086']}"), pool("p", "{'drivers':['iavf']}")));
    assertThat(checked.ids("intel.com/broad")).hasSize(4);
    assertThat(checked.ids(POOL)).isEmpty();
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains(POOL, "0000:d8:01.0", "intel.com/broad");
  }

  @Test
  void anEmptyPoolComparesWantedValuesWithTheNodes() {
    assertThat(
            check(host, "{'vendors':['15b3'],'drivers':['mlx5_ib'],'pfNames':['eth9']}")
                .explanation(POOL))
        .contains(
            "vendors matches: ",
            "drivers matches nothing: wanted \"mlx5_ib\"; the node has iavf, mlx5_core, vfio-pci",
            "pfNames matches nothing: wanted \"eth9\"; the node has ens1f0, ens24np0");
  }

  @Test
  void anEmptyPoolSaysWhenItsSelectorsMatchOnlySeparately() {
    assertThat(check(host, "{'vendors':['15b3'],'drivers':['iavf']}").explanation(POOL))
        .containsPattern("vendors matches only other devices.*0000:d8:01.0.*which have 8086")
        .containsPattern("drivers matches only other devices.*0000:3b:.*which have mlx5_core");
  }

  @ParameterizedTest
  @CsvSource({
    "i40e, 020000, true",
    "vfio-pci, 020000, false",
    "pci-stub, 020000, false",
    "'', 020000, false",
    "shpchp, 060400, false"
  })
  void aHostDriverInTheIommuGroupGetsAWarning(String driver, String pciClass, boolean blocks) {
    host.function("0000:44:00.0", "8086", "15ff", driver, 0).pciClass(pciClass).iommuGroup(31);
    host.function("0000:44:00.1", "8086", "104e", "", 0).iommuGroup(31).bind("vfio-pci");
    String generic =
        "{domain: a.io, devices: [{name: aa, groups: [{paths: [{path: /dev/vfio/*}]}]}]}";
    for (Checked checked :
        List.of(check(host, "{'devices':['104e']}"), Checked.text(host, "c.yaml", generic))) {
      assertThat(checked.ids(checked.resources().getFirst())).isNotEmpty();
      assertThat(checked.warnings())
          .hasSize(blocks ? 1 : 0)
          .allMatch(text -> text.contains("IOMMU group 31 (it also has 0000:44:00.0 on i40e)"));
    }
  }

  @Test
  void aVirtioFunctionHasTheInterfaceOfItsChild() {
    String pf = host.function("0000:01:00.0", "1af4", "1041", "virtio-pci", 0).path();
    host.write(pf + "/virtio5/net/enp1s0/type", 1);
    host.write(pf + "/virtio5/net/enp1s0/carrier", 0);
    host.function("0000:01:00.1", "1af4", "1041", "vfio-pci", 0).virtualOf("0000:01:00.0", 0);
    assertThat(
            check(host, "{'pfNames':['enp1s0'],'linkTypes':['ether']}", "'linkHealth':true")
                .explanation(POOL))
        .contains("took 0000:01:00.1", "the link of 0000:01:00.0 (enp1s0) is down");
    String rdma = RdmaConfigs.file(RdmaConfigs.pool("a", 1, "enp1s0"));
    assertThat(Checked.text(host, "c.json", rdma).explanation("rdma/a"))
        .startsWith("left 0000:01:00.0 (enp1s0): it has no RDMA device");
  }

  @Test
  void aRepresentorIsNotTakenForTheUplink() {
    FakePciFunction pf = host.function("0000:3b:00.0").ethernet("0a1b2c3d");
    for (String[] port : new String[][] {{"0a1b2c3d", "pf0vf0"}, {"ens24np0", "p0"}}) {
      host.write(pf.path() + "/net/" + port[0] + "/phys_switch_id", "c2d4");
      host.write(pf.path() + "/net/" + port[0] + "/phys_port_name", port[1]);
    }
    assertThat(check(host, "{'pfNames':['ens24np0']}").ids(POOL)).hasSize(4);
    assertThat(check(host, "{'pfNames':['0a1b2c3d']}").ids(POOL)).isEmpty();
  }

  @Test
  void aPfWithTwoPortsIsKnownByEitherAndIsUpWhileOneIs() {
    host.function("0000:d8:00.0").ethernet("enp1").carrier("enp1", false);
    assertThat(
            check(host, "{'pfNames':['ens1f0']}", "'linkHealth':true")
                .resource(POOL)
                .get("devices")
                .items())
        .hasSize(4)
        .allMatch(device -> Boolean.TRUE.equals(device.get("healthy").raw()));
  }

  @Test
  void theVfWithTheDefaultRouteIsLeftOutUnlessAllowed() {
    Configs.defaultRoute(host, "ens1f0v0");
    Checked checked = check(host, "{'drivers':['iavf']}");
    assertThat(checked.ids(POOL)).containsExactly("0000:d8:01.1");
    assertThat(checked.explanation(POOL))
        .contains("left 0000:d8:01.0", "default route", "allowDefaultRoute");
    assertThat(check(host, "{'drivers':['iavf']}", "'allowDefaultRoute':true").ids(POOL))
        .hasSize(2);
  }

  @Test
  void theDefaultRouteIsFollowedThroughAVlanAndABond() {
    host.link("/sys/class/net/bond0", "/sys/devices/virtual/net/bond0");
    host.link("/sys/class/net/bond0.5", "/sys/devices/virtual/net/bond0.5");
    host.link("/sys/class/net/bond0.5/lower_bond0", "/sys/class/net/bond0");
    host.link("/sys/class/net/bond0/lower_ens25np0", "/sys/class/net/ens25np0");
    host.link("/sys/class/net/bond0/lower_ens30np0", "/sys/class/net/ens30np0");
    Configs.defaultRoute(host, "bond0.5");
    assertThat(check(host, "{'devices':['101b']}").ids(POOL)).containsExactly("0000:af:00.0");
  }

  @Test
  void unreadableRoutesGetOneWarning() {
    host.remove("/proc");
    Checked checked =
        Checked.text(
            host,
            "config.json",
            file(pool("p", "{'drivers':['iavf']}"), pool("q", "{'devices':['101c']}")));
    assertThat(checked.ids(POOL)).hasSize(2);
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("routes cannot be read", "/proc/1/net");
  }

  @Test
  void procNetStandsInForTheRoutesOfProcessOne() {
    host.remove("/proc");
    host.write("/proc/net/route", Configs.routes("ens1f0v0"));
    assertThat(check(host, "{'drivers':['iavf']}").ids(POOL)).containsExactly("0000:d8:01.1");
  }
}
