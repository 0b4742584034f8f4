package dev.holdfast.plugin.family.generic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.host.UsbDevice;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GenericFamilyTest {
  private static final String NAME = "squat.ai/it";
  private static final String HID = "devic.es/hid";

  @TempDir Path root;
  private FakeHost host;

  @BeforeEach
  void emptyHost() {
    host = new FakeHost(root);
  }

  @Test
  void idsAreTheReplacedPluginsHashes() {
    List.of("/dev/fuse", "/dev/snd/controlC0", "/dev/snd/pcmC0D0c").forEach(host::node);
    host.usb("1-1", "1209", "000f", 4);
    assertThat(
            check(
                    "{count: 2, paths: [{path: /dev/fuse}]},"
                        + " {paths: [{path: /dev/snd/controlC0}, {path: /dev/snd/pcmC0D0c}]},"
                        + " {usb: [{vendor: '1209', product: 000F}]}")
                .ids(NAME))
        .containsExactly(
            "a68db766f638034740111848aafee2d2dcd6b642",
            "e599ef874758d327fa12ad6d44bcd43b1af19dfb",
            "8e312365c4c43caed695c0e3bad2b52cb3dd6fa4",
            "2896e346db9677b8c2aa3f5b25a426ee4efeaa65");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "paths: [{path: /dev/a*, limit: 3}]|5",
        "paths: [{path: /dev/a*}, {path: /dev/b}]|1",
        "paths: [{path: /dev/a*}, {path: /dev/b, limit: 3}]|3",
        "paths: [{path: /dev/a*}, {path: /dev/b, limit: 99999999999}]|5",
        "paths: [{path: /dev/a*}, {path: /dev/c}]|0",
        "paths: [{path: /dev/a*}, {path: /dev/c, optional: true}]|5",
        "paths: [{path: /dev/c, optional: true}]|0",
        "count: 0, paths: [{path: ' /dev/b '}]|1",
        "count: 010, paths: [{path: /dev/b}]|8",
        "COUNT: 2, Paths: [{PATH: /dev}]|2"
      })
  void countsDevicesAsTheReplacedPluginDoes(String group, int devices) {
    List.of("/dev/a0", "/dev/a1", "/dev/a2", "/dev/a3", "/dev/a4", "/dev/b").forEach(host::node);
    assertThat(check("{" + group + "}").ids(NAME)).hasSize(devices);
  }

  @Test
  void ofEqualIdsTheLaterGroupCounts() {
    host.node("/dev/fuse");
    String groups =
        "{paths: [{path: /dev/fuse}]}, {paths: [{path: /dev/fuse, mountPath: /x/, permissions:"
            + " r}]}";
    assertThat(check(groups).ids(NAME)).hasSize(1);
    assertThat(allocateFirst(groups).json().get("answer", "devices").items())
        .map(JsonValue::textFields)
        .containsExactly(
            Map.of("hostPath", "/dev/fuse", "containerPath", "/x/fuse", "permissions", "r"));
  }

  @Test
  void equalDonglesMakeOneDeviceInAFixedOrder() {
    plugEqualDongles();
    assertThat(
            allocateFirst("{usb: [{vendor: 1a86, product: '7523'}, {vendor: dead, product: beef}]}")
                .answeredNodes())
        .containsExactly("/dev/bus/usb/001/003", "/dev/bus/usb/001/012");
  }

  @Test
  void aSerialPicksOneOfEqualDongles() {
    plugEqualDongles();
    assertThat(
            allocateFirst("{usb: [{vendor: 1a86, product: '7523', serial: 'A1 '}]}")
                .answeredNodes())
        .containsExactly("/dev/bus/usb/001/012");
  }

  /** squat/generic-device-plugin#70. */
  @Test
  void anUnquotedUsbIdMatchesBothOfItsReadings() {
    host.usb("1-1", "0bda", "2838", 2);
    host.usb("1-2", "0bda", "0b16", 3);
    Checked checked = allocateFirst("{usb: [{vendor: 0bda, product: 2838}]}");
    assertThat(checked.answeredNodes()).hasSize(2);
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("\"2838\", as written", "\"0b16\"");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"1209\"|1209|1209", "1a86|1a86|1a86", "1209|1209|1209 04b9", "0x1209|1209 4617|1209",
        "0403|0403 0259|0403 0103", "0781|0781|0781 030d", "04e8|04e8|04e8", "0b05|0b05|0b05",
        "\"0x1A86\"|1a86|1a86"
      })
  void usbIdsHaveTheseReadings(String written, String inFlag, String inFile)
      throws SyntaxException {
    Field field = Field.root(Syntax.parse("id.yaml", written).getFirst(), new Problems());
    assertThat(Scalars.IN_FLAG.usbId(field))
        .map(UsbDevice::hex)
        .containsExactly(inFlag.split(" ", -1));
    assertThat(Scalars.IN_FILE.usbId(field))
        .map(UsbDevice::hex)
        .containsExactly(inFile.split(" ", -1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "paths: [{path: '/dev/[a'}]|path: found \"/dev/[a\"",
        "paths: [{path: ttyUSB0}]|absolute path",
        "paths: [{mountPath: /x}]|path is missing",
        "paths: [{path: /dev/x, type: mount}]|write Device or Mount",
        "paths: [{path: /dev/x}], usb: [{vendor: a, product: b}]|both paths and usb",
        "count: -1, paths: [{path: /dev/x}]|whole number",
        "count: 25001, paths: [{path: /dev/x}]|at most 25000",
        "usb: [{vendor: xyz, product: b}]|four hex digits",
        "usb: [{vendor: a, product: b, serial: 12}]|in quotes",
        "usb: [{vendor: a, product: b, seriall: x}]|nearest known key is serial"
      })
  void onlyTheBadDeviceIsRejected(String group, String error) {
    Checked checked =
        Checked.text(
            host,
            "g.yaml",
            "domain: a.b\ndevices: [{name: bad, groups: [{" + group + "}]}, {name: good}]");
    assertThat(checked.resources()).containsExactly("a.b/good");
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("g.yaml:2:", "devices[0].groups[0]", error);
  }

  @Test
  void theSecondUseOfANameIsRejected() {
    Checked checked = Checked.text(host, "g.yaml", "device:\n- name: it\n- name: it");
    assertThat(checked.resources()).containsExactly("devic.es/it");
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("g.yaml:3:9", "already used at g.yaml:2:9");
  }

  @Test
  void matchesTimesCountMayNotPassTheNodesLimit() {
    List.of("/dev/a0", "/dev/a1").forEach(host::node);
    Checked checked = check("{count: 12501, paths: [{path: /dev/a*}]}");
    assertThat(checked.ids(NAME)).isEmpty();
    assertThat(checked.errors()).singleElement().asString().contains("25000 generic devices");
  }

  /** squat/generic-device-plugin#75. */
  @Test
  void theDefaultDomainIsAppliedWithAWarning() {
    String config = "devices: [{name: it, groups: [{paths: [{path: /dev}]}]}]";
    Checked unset = Checked.text(host, "g.yaml", config);
    assertThat(unset.resources()).containsExactly("devic.es/it");
    assertThat(unset.warnings()).singleElement().asString().contains("devic.es", "squat.ai");
  }

  @Test
  void theDomainFlagWinsOverTheFile() {
    String config = "devices: [{name: it, groups: [{paths: [{path: /dev}]}]}]";
    Checked flagged =
        Checked.text(host, "g.yaml", config + "\ndomain: a.b", "--domain", "squat.ai");
    assertThat(flagged.resources()).containsExactly(NAME);
    assertThat(flagged.warnings()).isEmpty();
  }

  @Test
  void everySyntaxHasTheSameResult() {
    host.usb("1-1", "1209", "000f", 4);
    Checked yaml = check("{count: 2, usb: [{vendor: 0x1209, product: 000f}]}");
    Checked toml =
        Checked.text(
            host,
            "g.toml",
            """
            domain = "squat.ai"
            [[devices]]
            name = "it"
            groups = [{count = 2, usb = [{product = "000f", vendor = 0x1209}]}]
            """);
    Checked json =
        Checked.text(
            host,
            "g.json",
            """
            {"domain": "squat.ai", "devices": [{"name": "it", "groups": [
              {"count": 2, "usb": [{"vendor": "1209", "product": "000f"}]}]}]}
            """);
    assertThat(yaml.ids(NAME)).hasSize(2);
    assertThat(List.of(toml.json(), json.json())).containsOnly(yaml.json());
  }

  @Test
  void aUsersUsbStickIsOneDeviceUnderEitherIdentity() {
    Path args = Samples.path("user-configs/generic-55.args.yaml");
    host.usb("2-1", "1a6e", "089a", 2);
    assertThat(Checked.run(args, root).ids("devic.es/edgetpu")).hasSize(1);
    host.usb("2-1", "18d1", "9302", 3);
    host.write(UsbDevice.DIRECTORY + "/2-1/serial", "any");
    Checked checked = Checked.run(args, root, "--domain=squat.ai");
    assertThat(checked.ids("squat.ai/edgetpu")).hasSize(1);
    assertThat(checked.warnings()).isEmpty();
  }

  @Test
  void warnsWhenAGlobsMatchesShareAContainerPath(@TempDir Path node) {
    try (InventoryFixture fixture = new InventoryFixture(node)) {
      startWithTwoInputs(fixture);
      assertThat(fixture.problems())
          .anySatisfy(problem ->
              assertThat(problem).contains("share the one container path", "running container"));
    }
  }

  @Test
  void aNodeThatVanishedSinceTheScanIsNotAllocated(@TempDir Path node) {
    try (InventoryFixture fixture = new InventoryFixture(node)) {
      startWithTwoInputs(fixture);
      List<String> ids = fixture.healthy(HID);
      fixture.host.remove("/dev/input/event0");
      assertThatThrownBy(() -> fixture.pool(HID).allocate(ids))
          .hasMessageContaining("/dev/input/event0");
    }
  }

  @Test
  void idsAreNotHashedAgainWhileTheMatchesStayTheSame(@TempDir Path node) {
    try (InventoryFixture fixture = new InventoryFixture(node)) {
      startWithTwoInputs(fixture);
      Object before = fixture.pool(HID).devices();
      fixture.pass(Duration.ofMinutes(3));
      assertThat(fixture.pool(HID).devices()).isSameAs(before);
    }
  }

  @Test
  void aNewMatchReplacesOneThatVanished(@TempDir Path node) {
    try (InventoryFixture fixture = new InventoryFixture(node)) {
      startWithTwoInputs(fixture);
      List<String> ids = fixture.healthy(HID);
      assertThat(ids).hasSize(2);

      fixture.host.remove("/dev/input/event0");
      fixture.settle();
      assertThat(fixture.unhealthy(HID)).containsExactly(ids.getFirst());

      fixture.host.node("/dev/input/event2");
      fixture.settle();
      assertThat(fixture.healthy(HID)).hasSize(2).doesNotContain(ids.getFirst());
      assertThat(fixture.unhealthy(HID)).isEmpty();
    }
  }

  @Test
  void aDanglingDeviceLinkIsListedButNotAllocated() throws IOException {
    Files.createSymbolicLink(host.path("/dev/gps0"), Path.of("ttyUSB0"));
    assertThat(allocateFirst("{paths: [{path: /dev/gps*}]}").errors())
        .singleElement()
        .asString()
        .contains("has lost");
  }

  @Test
  void saysWhatToMountWhenAHostDirectoryIsNotMounted() {
    Checked checked =
        check("{paths: [{path: /run/udev, type: Mount}]}, {usb: [{vendor: a, product: b}]}");
    assertThat(checked.explanation(NAME)).contains("if the host has \"/run\", mount it");
    assertThat(checked.warnings())
        .singleElement()
        .asString()
        .contains("/sys/bus/usb/devices is missing");
  }

  private Checked check(String groups, String... more) {
    return Checked.text(
        host, "g.yaml", "domain: squat.ai\ndevices: [{name: it, groups: [" + groups + "]}]", more);
  }

  private Checked allocateFirst(String groups) {
    return check(groups, "--allocate", NAME + "=" + check(groups).ids(NAME).getFirst());
  }

  private void plugEqualDongles() {
    host.usb("1-1", "1a86", "7523", 12);
    host.usb("1-2", "1a86", "7523", 3);
    host.write(UsbDevice.DIRECTORY + "/1-1/serial", "A1 ");
    host.directory(UsbDevice.DIRECTORY + "/1-1:1.0");
  }

  /** Serves a user's config for /dev/input/event*, on a host with two such nodes. */
  private static void startWithTwoInputs(InventoryFixture fixture) {
    List.of("/dev/input/event0", "/dev/input/event1").forEach(fixture.host::node);
    fixture.write("args.yaml", Samples.text("user-configs/generic-148.args.yaml"));
    fixture.start();
  }
}
