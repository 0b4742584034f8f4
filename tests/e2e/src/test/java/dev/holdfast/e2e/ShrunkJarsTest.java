package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The readers and the capture, of which the lab's pods use only a part, in the release's shrunk
 * jars.
 */
@Tag("lab")
class ShrunkJarsTest {
  private static final String SHRUNK =
      Samples.root().resolve("target/dist/bin/holdfast-plugin").toString();

  @TempDir Path node;

  @Test
  void checkSaysOfEverySyntaxAndOfACaptureWhatTheWholeJarsSay() throws IOException {
    FakeHost host = FakeHost.standard(node.resolve("host"), 4);
    Path config = Files.createDirectory(node.resolve("config"));
    Map<String, String> files =
        Map.of(
            "rdma.json", Samples.text("user-configs/rdma-98.json"),
            "sriov.json", Samples.text("peer-answers/sriov.config.json"),
            "generic.yaml", Samples.text("peer-answers/generic.config.yaml"),
            "generic.toml",
                "[[devices]]\nname = 'null'\n[[devices.groups]]\npaths = [{path = '/dev/null'}]\n",
            "poolconfig-a.yaml", "pools: {default: &a {cpus: '0'}, exclusive-a: {cpus: '2-3'}}",
            "broken.json", "{\"configList\": [}",
            "broken.yaml", "pools: [a\n b: c",
            "broken.toml", "[[devices]\nname = 2030-01-01T");
    for (Map.Entry<String, String> file : files.entrySet()) {
      Files.writeString(config.resolve(file.getKey()), file.getValue());
    }
    String subject = " --host-root " + host.root() + " --config " + config;

    assertSame(
        "check --verbose" + subject, "rdma/hca_shared_devices_a", "devic.es/null", "broken.yaml");
    assertSame("check --output json" + subject, "exclusive-a");
    Path capture = node.resolve("node.tar.gz");
    Shell.must("sh", "-c", SHRUNK + " capture" + subject + " >" + capture);
    assertSame("check --host-root " + capture + " --config " + config, "rdma/hca_shared_devices_a");
  }

  private static void assertSame(String arguments, String... expected) {
    String whole =
        System.getProperty("java.home")
            + "/bin/java -cp "
            + Samples.root().resolve("target/jars/plugin.jar")
            + " dev.holdfast.plugin.Main";
    assertThat(run(SHRUNK, arguments)).contains(expected).isEqualTo(run(whole, arguments));
  }

  private static String run(String program, String arguments) {
    return Shell.must("sh", "-c", program + " " + arguments + " 2>&1; echo exit $?");
  }
}
