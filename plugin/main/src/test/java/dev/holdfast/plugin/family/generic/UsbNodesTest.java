package dev.holdfast.plugin.family.generic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.host.UsbDevice;
import dev.holdfast.testkit.FakeUsbDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The key {@code nodes} of a {@code usb} entry. */
class UsbNodesTest {
  private static final String RADIO = "a.io/radio";

  @TempDir Path root;
  private InventoryFixture fixture;

  @BeforeEach
  void prepare() {
    fixture = new InventoryFixture(root);
  }

  @AfterEach
  void stop() {
    fixture.close();
  }

  private static String config(String... entries) {
    return Stream.of(entries)
        .map(entry -> "{usb: [{vendor: '1a86', product: '7523', " + entry + "}]}")
        .collect(
            Collectors.joining(", ", "{domain: a.io, devices: [{name: radio, groups: [", "]}]}"));
  }

  private void start(String... entries) {
    fixture.write("a.yaml", config(entries));
    fixture.start();
  }

  /** Each as "host path at container path", without the USB device's own node. */
  private List<String> given(List<String> ids) throws IOException {
    return fixture.pool(RADIO).allocate(ids).devices().stream()
        .filter(node -> !node.hostPath().startsWith("/dev/bus"))
        .map(node -> node.hostPath() + " at " + node.containerPath())
        .toList();
  }

  @Test
  void aRepluggedDeviceKeepsItsContainerPath() throws IOException {
    FakeUsbDevice stick = fixture.host.usb("1-1", "1a86", "7523", 4).node(0, "ttyUSB0");
    start("nodes: {tty: /dev/radio}");
    List<String> before = fixture.healthy(RADIO);
    assertThat(given(before)).containsExactly("/dev/ttyUSB0 at /dev/radio");
    stick.unplug();
    fixture.host.usb("1-2", "0403", "6001", 5).node(0, "ttyUSB0");
    assertThatThrownBy(() -> given(before)).hasMessageContaining("has just lost");
    FakeUsbDevice again = fixture.host.usb("1-3", "1a86", "7523", 6);
    fixture.settle();
    assertThat(fixture.healthy(RADIO)).isEmpty();
    assertThat(fixture.pool(RADIO).shortfall()).contains("1a86:7523", "has no tty node");
    again.node(0, "ttyUSB1");
    fixture.settle();
    assertThat(given(fixture.healthy(RADIO))).containsExactly("/dev/ttyUSB1 at /dev/radio");
    assertThat(fixture.unhealthy(RADIO)).isEmpty();
  }

  @Test
  void aNodeThatHasGoneToAnotherDeviceSinceTheScanIsRefused() {
    fixture.host.usb("1-1", "1a86", "7523", 4).node(0, "ttyUSB0");
    start("nodes: {tty: /dev/radio}");
    fixture.host.remove(UsbDevice.DIRECTORY + "/1-1/1-1:1.0/ttyUSB0");
    fixture.host.usb("1-2", "0403", "6001", 5).node(0, "ttyUSB0");
    assertThatThrownBy(() -> given(fixture.healthy(RADIO)))
        .hasMessageContaining("lost \"/dev/ttyUSB0\"");
  }

  @Test
  void theKeyIsOptInAndChangesNoId() throws IOException {
    fixture.host.usb("1-1", "1a86", "7523", 4).node(0, "ttyACM0");
    start("serial: ''");
    List<String> ids = fixture.healthy(RADIO);
    assertThat(given(ids)).isEmpty();
    start("nodes: {tty: /dev/radio}");
    assertThat(fixture.healthy(RADIO)).isEqualTo(ids);
    assertThat(given(ids)).containsExactly("/dev/ttyACM0 at /dev/radio");
  }

  @Test
  void furtherNodesCountUpByInterfaceWhateverTheirNumbers() throws IOException {
    fixture
        .host
        .usb("1-1", "1a86", "7523", 4)
        .node(0, "video10")
        .node(0, "video9")
        .node(2, "ttyUSB7")
        .node(10, "ttyUSB1")
        .node(3, "hidraw5");
    fixture.host.write(
        UsbDevice.DIRECTORY + "/1-1/1-1.1/1-1.1:1.0/tty/ttyACM3/dev", "behind a hub");
    fixture.host.node("/dev/ttyACM3");
    start("nodes: {video: /dev/video0, tty: /dev/radio, hidraw: /dev/hid}");
    assertThat(given(fixture.healthy(RADIO)))
        .containsExactly(
            "/dev/ttyUSB7 at /dev/radio",
            "/dev/ttyUSB1 at /dev/radio1",
            "/dev/video9 at /dev/video0",
            "/dev/video10 at /dev/video1",
            "/dev/hidraw5 at /dev/hid");
  }

  @Test
  void twoDevicesInOneContainerGetTwoPathsInTheOrderOfTheFile() throws IOException {
    fixture.host.usb("1-1", "1a86", "7523", 4).serial("B").node(0, "ttyUSB0");
    fixture.host.usb("1-2", "1a86", "7523", 5).serial("A").node(0, "ttyUSB1");
    start("serial: A, nodes: {tty: /dev/radio}", "serial: B, nodes: {tty: /dev/radio}");
    List<String> ids = fixture.healthy(RADIO);
    assertThat(given(ids.subList(1, 2))).containsExactly("/dev/ttyUSB0 at /dev/radio");
    assertThat(given(ids.reversed()))
        .containsExactly("/dev/ttyUSB1 at /dev/radio", "/dev/ttyUSB0 at /dev/radio1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          nodes: true              | as in {tty: /dev/radio}
          nodes: [tty]             | as in {tty: /dev/radio}
          nodes: {serial: /dev/a}  | write tty, video or hidraw
          nodes: {tty: radio}      | absolute path
          nodes: {tty: /dev/}      | absolute path
          node: {tty: /dev/radio}  | the nearest known key is nodes
          """)
  void aMistakeSaysWhatToWrite(String entry, String advice) {
    assertThat(Checked.text(fixture.host, "b.yaml", config(entry)).errors())
        .singleElement()
        .asString()
        .contains("b.yaml:1:", advice);
  }
}
