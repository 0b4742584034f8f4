package dev.holdfast.plugin.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.Directories;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.PluginProcess;
import dev.holdfast.plugin.Ran;
import dev.holdfast.plugin.family.Machines;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Trees;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The invariant: for any config, {@code check} says the same of a capture as of its host. */
class CaptureTest {
  /** Between them, these use every selector and every kind of read. Each is checked alone. */
  private static final List<String> CONFIGS =
      List.of(
          """
          {"configList": [
            {"resourceName": "a", "rdmaHcaMax": 3, "linkHealth": true, "selectors": {"linkTypes": ["ether", "infiniband"]}},
            {"resourceName": "b", "rdmaHcaMax": 3, "selectors": {"vendors": ["15b3", "1077"], "drivers": ["mlx5_core"]}},
            {"resourceName": "c", "rdmaHcaMax": 3, "selectors": {"ifNames": ["bond0", "eth0", "eth1", "veth0", "ib0"]}}]}
          """,
          """
          {"resourceList": [
            {"resourceName": "a", "selectors": {"pKeys": ["0xffff"]}},
            {"resourceName": "b", "selectors": {"acpiIndexes": ["7"]}},
            {"resourceName": "c", "selectors": {"vdpaType": "vhost"}},
            {"resourceName": "d", "selectors": {"isRdma": true, "needVhostNet": true}},
            {"resourceName": "e", "linkHealth": true, "selectors": {"pfNames": ["ens1f0#1-3", "enp5s0f0", "eth1"]}},
            {"resourceName": "j", "selectors": [{"pfNames": ["ens30np0"]}, {"pfNames": ["ens3"]}, {"pfNames": ["ib9"]}]},
            {"resourceName": "f", "selectors": {"linkTypes": ["ether"]}},
            {"resourceName": "g", "deviceType": "auxNetDevice", "selectors": {"auxTypes": ["sf"]}},
            {"resourceName": "h", "deviceType": "accelerator", "selectors": {"vendors": ["8086"]}},
            {"resourceName": "i", "selectors": {"vendors": ["8086", "15b3", "14e4", "1af4"]}}]}
          """,
          "pools: {exclusive_a: {cpus: '1,4-5', hyperThreadingPolicy: multiThreaded}, shared_b:"
              + " {cpus: 6-7}, default: {cpus: 0}}",
          """
          devices:
            - {name: aa, groups: [{paths: [{path: /dev/*}]}, {paths: [{path: /dev/*/*}]}, {paths: [{path: /dev/*/*/*}]}]}
            - {name: bb, groups: [{paths: [{path: /opt/firmware/*, type: Mount}]}, {paths: [{path: /srv/x}]}]}
            - {name: cc, groups: [{usb: [{vendor: 1a86, product: "7523", serial: "é 1"}]}]}
            - {name: dd, groups: [{usb: [{vendor: 046d, product: c52b, nodes: {tty: /dev/a, video: /dev/b, hidraw: /dev/c}}]}]}
            - {name: ee, groups: [{paths: [{path: /dev/vfio/x*}]}]}
          """);

  @TempDir Path root;

  private Path host() {
    return root.resolve("host");
  }

  private Path capture(Object... flags) {
    Path archive = root.resolve("node.tar.gz");
    Ran ran = Ran.plugin("capture", "--host-root", host(), "--output", archive, List.of(flags));
    assertThat(ran.status()).as(ran.err()).isZero();
    return archive;
  }

  private void assertSameResults() throws IOException {
    Path config = root.resolve("config.yaml");
    Path archive = capture("--config", Files.writeString(config, CONFIGS.getLast()));
    Path unpacked = Trees.unpack(archive, root.resolve("unpacked"));
    int devices = 0;
    for (String text : CONFIGS) {
      Files.writeString(config, text);
      List<List<String>> variants =
          new ArrayList<>(List.of(List.of("--verbose"), List.of("--output=json")));
      Checked checked = Checked.run(config, host());
      assertThat(checked.errors())
          .as("only CPUs may be absent")
          .allMatch(error -> error.contains("cpus"));
      for (String resource : checked.resources()) {
        devices += checked.ids(resource).size();
        if (!checked.ids(resource).isEmpty()) {
          variants.add(
              List.of("--allocate", resource + "=" + String.join(",", checked.ids(resource))));
        }
      }
      for (List<String> flags : variants) {
        assertThat(check(config, unpacked, flags)).isEqualTo(check(config, host(), flags));
      }
      assertThat(Checked.run(config, archive)).isEqualTo(checked);
    }
    assertThat(devices).isPositive();
  }

  private static Ran check(Path config, Path hostRoot, List<String> flags) {
    return Ran.plugin("check", "--config", config, "--host-root", hostRoot, flags);
  }

  @Test
  void ofTheStandInHost() throws IOException {
    FakeHost host = FakeHost.standard(host(), 6);
    host.write(
        "/proc/1/net/route",
        """
        ens1f0v1 00000000 0100A8C0 3 0 0 0 00000000
        ens1f0v0 0000A8C0 00000000 1 0 0 0 00FFFFFF
        """);
    host.function("0000:d8:01.2").carrier("ens1f0v2", false);
    host.write(host.function("0000:3b:00.1").path() + "/acpi_index", 7);
    host.directory(
        host.function("0000:17:00.0", "8086", "0d5c", "igb_uio", 0).pciClass("120000").path()
            + "/uio/uio3");
    String pf = host.function("0000:3b:00.0").path();
    host.write(pf + "/mlx5_core.sf.2/sfnum", 88);
    host.write(pf + "/mlx5_core.sf.2/net/sf0/type", 1);
    String vdpa = host.function("0000:3b:00.2").path() + "/vdpa0";
    host.directory(vdpa + "/vhost-vdpa-0");
    host.link(vdpa + "/driver", "/sys/bus/vdpa/drivers/vhost_vdpa");
    host.link("/sys/bus/vdpa/devices/vdpa0", vdpa);
    Map.of("idVendor", "1a86", "idProduct", "7523", "busnum", "1", "devnum", "4", "serial", "é 1")
        .forEach((name, text) -> host.write("/sys/devices/usb1/1-1/" + name, text));
    host.link("/sys/bus/usb/devices/1-1", "/sys/devices/usb1/1-1");
    Stream.of("/dev/bus/usb/001/004", "/dev/vhost-net", "/dev/net/tun").forEach(host::node);
    host.usb("1-2", "046d", "c52b", 5)
        .node(0, "ttyUSB0")
        .node(1, "ttyACM0")
        .node(2, "video0")
        .node(3, "hidraw0");
    host.function("0000:10:1b.0", "15b3", "efa0", "mlx5_core", 0).rdmaWithoutUmad("4: RNIC");
    host.function("0000:10:1c.0", "15b3", "efa0", "mlx5_core", 0).rdmaWithoutUmad("1: CA");
    host.write(host.function("0000:86:00.0").path() + "/sriov_totalvfs", 8);
    host.write(
        host.function("0000:18:00.0", "1af4", "1041", "virtio-pci", 0).path()
            + "/virtio3/net/ens3/type",
        1);
    host.function("0000:19:00.0", "15b3", "101b", "mlx5_core", 0).pciClass("020700").rdma();
    host.function("0000:1a:00.0", "8086", "104e", "i40e", 0).iommuGroup(90);
    host.function("0000:1a:00.1", "8086", "104e", "", 0).iommuGroup(90).bind("vfio-pci");
    host.write("/opt/firmware/" + "long".repeat(40), "secret");
    Files.createSymbolicLink(host.path("/dev/absolute"), Path.of("/dev/zero"));
    Files.createSymbolicLink(host.path("/dev/dangling"), Path.of("gone"));
    assertSameResults();
  }

  @ParameterizedTest
  @ValueSource(strings = {"igb-4vf-vfio-rxe", "rxe-bond-vlan-veth-exclusive"})
  void ofAGuest(String name) throws IOException {
    Trees.unpack(Samples.path("captures/" + name + ".tar.gz"), host());
    assertSameResults();
  }

  static Stream<Arguments> machines() {
    return Stream.of(
            "ib-connectx3-2socket",
            "ib-qlogic-4socket",
            "connectx4-no-rdma-class-2socket-smt",
            "sriov-i350-8vf-2socket-smt",
            "cpu-2socket-6node-112",
            "cpu-power9-smt4-sparse",
            "cpu-offline-cpu0")
        .flatMap(name -> Stream.of(Machines.values()).map(source -> Arguments.of(source, name)));
  }

  @ParameterizedTest
  @MethodSource("machines")
  void ofAMachine(Machines source, String name) throws IOException {
    source.install(name, host());
    assertSameResults();
  }

  @Test
  void holdsNothingButHardwareFacts() throws IOException {
    FakeHost host = FakeHost.standard(host(), 2);
    Stream.of(
            "/dev/file",
            "/dev/shm/secret",
            "/opt/firmware/a",
            "/etc/shadow",
            "/sys/class/net/ens1f0/address")
        .forEach(path -> host.write(path, "secret"));
    host.write("/proc/1/net/route", "secret\t0000A8C0\t0\t1\t0\t0\t0\t00FFFFFF");
    Path archive =
        capture(
            "--config",
            Files.writeString(
                root.resolve("c.yaml"), CONFIGS.getLast().replace("/dev/", "/none/")));
    byte[] first = Files.readAllBytes(archive);
    try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(first))) {
      assertThat(new String(in.readAllBytes(), ISO_8859_1).replace("\0", ""))
          .contains("dev/file", "opt/firmware/a")
          .doesNotContain("secret");
    }
    assertThat(capture("--config", root.resolve("c.yaml"))).hasBinaryContent(first);
  }

  @Test
  void carriesTheNodesNameAndLabels() throws IOException {
    FakeHost.standard(host(), 0);
    Path config = Files.createDirectory(root.resolve("config"));
    Files.writeString(
        config.resolve("n1"),
        RdmaConfigs.fileFor(Map.of("a", "b"), RdmaConfigs.pool("own", 1, "ens24np0")));
    Files.writeString(
        config.resolve("n2"), RdmaConfigs.file(RdmaConfigs.pool("other", 1, "ens24np0")));
    Path archive = capture("--node-name=n1", "--node-label=a=b");
    assertThat(Checked.run(config, archive).resources()).containsExactly("rdma/own");
    assertThat(Checked.run(config, archive, "--node-name=n2").resources())
        .containsExactly("rdma/other");
  }

  @Test
  void aWrongDirectoryFailsTheCapture() throws IOException {
    Files.createDirectory(host());
    Ran ran = Ran.plugin("capture", "--host-root", host(), "--output", root.resolve("x.tar.gz"));
    assertThat(ran.err()).contains("the host's /sys is not at");
    assertThat(ran.status()).isEqualTo(1);
    assertThat(Ran.plugin("capture", "--host-root", host(), "--output", root.resolve("no/x")).err())
        .contains("cannot write");
  }

  @Test
  void aFileThatIsNoWholeCaptureIsRefused() throws IOException {
    FakeHost.standard(host(), 2);
    byte[] whole = Files.readAllBytes(capture());
    for (int length : List.of(0, 5, whole.length / 2)) {
      assertRefused(Files.write(root.resolve("cut"), Arrays.copyOf(whole, length)));
    }
    assertRefused(archive(Map.of(Origin.FILE, new Entry.File("{\"version\": 2}"))));
  }

  @Test
  void noEntryIsWrittenOutsideTheTemporaryDirectory() throws IOException {
    Path outside = Files.createDirectory(root.resolve("outside"));
    Files.writeString(outside.resolve("kept"), "");
    Entry link = new Entry.Link(outside.toString());
    assertRefused(archive(Map.of("a", link, "a/file", new Entry.File("x"))));
    assertRefused(archive(Map.of("a", link, "a/link", link)));
    assertRefused(archive(Map.of("../.." + outside + "/file", new Entry.File("x"))));
    assertThat(
            Ran.plugin("check", "--config", outside, "--host-root", archive(Map.of("a", link)))
                .err())
        .isEmpty();
    assertThat(Directories.names(outside)).containsExactly("kept");
  }

  @Test
  void noReadGrowsWithTheNode() throws IOException {
    int vfs = 3000;
    FakeHost host = FakeHost.standard(host(), 0);
    Path pf = host.path(host.function("0000:3b:00.0").path());
    for (int i = 100; i < 100 + vfs; i++) {
      Path verbs = Files.createDirectory(host.path("/sys/class/infiniband_verbs/uverbs" + i));
      Files.writeString(verbs.resolve("ibdev"), "mlx5_" + i);
      Files.createFile(host.path("/dev/infiniband/uverbs" + i));
      Files.createSymbolicLink(pf.resolve("virtfn" + i), Path.of("../vf" + i));
    }
    try (Host reader = new Host(host(), new ManualClock(), Duration.ofMinutes(1))) {
      HostCopy copy = new HostCopy(reader.startScan());
      for (Walk walk : copy.walks(List.of())) {
        for (boolean more = true; more; ) {
          int before = copy.entries.size();
          more = walk.advance();
          assertThat(copy.entries.size() - before).isLessThan(4 * Walk.STEPS_PER_READ);
        }
      }
      assertThat(copy.entries).hasSizeGreaterThan(4 * vfs);
      assertThat(HostCopy.of(reader.startScan(), List.of())).isEqualTo(copy.entries);
    }
  }

  /** Each kind of header is larger here than the shipped heap. */
  @ParameterizedTest
  @ValueSource(chars = {'L', 'K', 'x', 'g', '0'})
  void aHugeHeaderOrOriginIsRefusedUnderTheShippedHeap(char type) throws Exception {
    int size = 120 << 20;
    Path archive = root.resolve("huge.tar.gz");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(archive))) {
      out.write(header(type, size));
      byte[] part = "a".repeat(1 << 20).getBytes(ISO_8859_1);
      byte[] key = (size + " path=").getBytes(ISO_8859_1);
      System.arraycopy(key, 0, part, 0, key.length);
      for (int i = 0; i < size / part.length; i++) {
        out.write(part);
      }
    }
    try (PluginProcess check =
        new PluginProcess(root, Map.of(), "check", "--host-root", archive.toString())) {
      assertThat(check.exitStatus()).as(check::log).isEqualTo(2);
      assertThat(check.log())
          .contains(type == '0' ? "or a capture" : "name and headers take more than 32 KiB");
    }
  }

  /** Long names nest, and the keys of global headers add up. */
  @ParameterizedTest
  @ValueSource(strings = {"L", "g5"})
  void manySmallHeadersAreRefused(String types) throws IOException {
    Path archive = root.resolve("many.tar.gz");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(archive))) {
      for (int i = 0; i < 20_000; i++) {
        out.write(header(types.charAt(0), 512));
        out.write("512 k%05d=%500s\n".formatted(i, "v").getBytes(ISO_8859_1));
        out.write(types.length() > 1 ? header(types.charAt(1), 0) : new byte[0]);
      }
    }
    assertThat(Ran.plugin("check", "--host-root", archive).err())
        .containsPattern("more than (32 KiB|64 PAX keys)");
  }

  private static byte[] header(char type, int size) {
    TarArchiveEntry entry = new TarArchiveEntry(Origin.FILE, (byte) type);
    entry.setSize(size);
    byte[] header = new byte[512];
    entry.writeEntryHeader(header);
    return header;
  }

  private Path archive(Map<String, Entry> entries) throws IOException {
    Path file = root.resolve("made.tar.gz");
    try (OutputStream out = Files.newOutputStream(file)) {
      Archive.write(new TreeMap<>(entries), out);
    }
    return file;
  }

  private void assertRefused(Path file) {
    Ran ran = Ran.plugin("check", "--host-root", file);
    assertThat(ran.err()).contains(file.toString(), "is not a directory or a capture");
    assertThat(ran.status()).isEqualTo(2);
  }
}
