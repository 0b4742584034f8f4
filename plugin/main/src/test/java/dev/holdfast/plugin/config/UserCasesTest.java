package dev.holdfast.plugin.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.Checked;
import dev.holdfast.plugin.host.HostLinks;
import dev.holdfast.plugin.host.RdmaDevice;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Files from users' reports, with the outcomes in their {@code case.json}, which are
 * model-labelled.
 */
class UserCasesTest {
  @TempDir Path root;

  static List<String> cases() throws IOException {
    return Directories.names(Samples.path("user-cases"));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void givesTheRightOutcome(String name) throws IOException {
    Path directory = Samples.path("user-cases").resolve(name);
    JsonValue expected = Json.parse(Files.readString(directory.resolve("case.json")));
    // LauncherTest has names outside ASCII under any locale, which a running JVM cannot change.
    assumeTrue(!expected.get("env").isPresent() || HostLinks.encodingFault("ä").isEmpty());
    boolean hasScript = Files.exists(directory.resolve("host"));
    FakeHost host =
        Boolean.TRUE.equals(expected.get("base").raw())
            ? FakeHost.standard(root, 4)
            : new FakeHost(root);
    if (hasScript) {
      Shell.must("python3", directory.resolve("host").toString(), root.toString());
    } else {
      addHardware(name, host);
    }
    Checked checked =
        Checked.run(
            directory.resolve(expected.get("config").text()),
            root,
            texts(expected.get("args")).toArray(String[]::new));
    String said =
        checked.resources().stream()
                .map(resource -> checked.ids(resource) + checked.explanation(resource))
                .toList()
            + checked.warnings().toString()
            + checked.errors();
    texts(expected.get("never")).forEach(text -> assertThat(said).doesNotContain(text));

    // Where a case allows a refusal, Holdfast promises one.
    if (expected.get("orRefusalNames").isPresent()) {
      assertThat(checked.status()).isEqualTo(1);
      assertThat(checked.resources()).isEmpty();
      assertThat(checked.errors())
          .anyMatch(error -> error.contains(expected.get("orRefusalNames").text()));
      return;
    }
    assertThat(checked.status()).as(said).isEqualTo((int) expected.get("status").number());
    Map<String, JsonValue> counts = expected.get("counts").fields();
    // A case with a script and no counts leaves open what is served.
    if (!hasScript || !counts.isEmpty()) {
      assertThat(checked.resources()).containsExactlyInAnyOrderElementsOf(counts.keySet());
    }
    counts.forEach((resource, count) ->
        assertThat(checked.resource(resource).get("devices").items())
            .hasSize((int) count.number())
            .allMatch(device -> Boolean.TRUE.equals(device.get("healthy").raw())));
    texts(expected.get("mentions")).forEach(text -> assertThat(said).contains(text));
  }

  private static List<String> texts(JsonValue list) {
    return list.items().stream().map(JsonValue::text).toList();
  }

  /** For the cases that have no {@code host} script. */
  private static void addHardware(String name, FakeHost host) {
    host.node("/dev/infiniband/rdma_cm");
    switch (name) {
      case "amd-pool-key-in-selectors" -> {
        host.function("0000:09:00.0", "1dd8", "1002", "ionic", 0).ethernet("rail0").rdma();
        host.function("0000:69:00.0", "1dd8", "1002", "ionic", 0).ethernet("rail1").rdma();
      }
      case "by-id-umlaut-literal" -> host.node("/dev/serial/by-id/usb-Bäcker_Funkstick-if00");
      case "efa-no-umad" -> {
        host.function("0000:10:1b.0", "1d0f", "efa0", "efa", 0).rdmaWithoutUmad("7: unspecified");
        host.write(RdmaDevice.UMAD_LOADED, 5);
      }
      case "qat-other-class" -> {
        host.function("0000:6b:00.0", "8086", "4942", "4xxx", 0).pciClass("0b4000");
        host.function("0000:6b:00.1", "8086", "4943", "vfio-pci", 0)
            .pciClass("0b4000")
            .virtualOf("0000:6b:00.0", 0);
      }
      default -> {}
    }
  }
}
