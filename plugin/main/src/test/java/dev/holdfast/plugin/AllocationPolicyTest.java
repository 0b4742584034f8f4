package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The key {@code allocationPolicy}, from the file to the kubelet. */
@EnabledOnOs(OS.LINUX)
class AllocationPolicyTest {
  private static final String VFS = "intel.com/vfs";
  private static final String[] FREE = {
    "0000:3b:00.1", "0000:3b:00.2", "0000:d8:01.0", "0000:d8:01.1"
  };

  @TempDir Path node;

  private static String sriov(String policy) {
    return "{\"resourceList\": [{\"resourceName\": \"vfs\", \"allocationPolicy\": %s, \"selectors\": {\"pfNames\": [\"ens24np0\", \"ens1f0\"]}}]}"
        .formatted(policy);
  }

  private void write(String policy) {
    Unchecked.run(() ->
        AtomicFiles.replace(node.resolve("config/sriov.json"), sriov(policy), "rw-r--r--", false));
  }

  @Test
  void anEditTurnsItOnChangesItAndTurnsItOff() {
    var _ = FakeHost.standard(node.resolve("host"), 4);
    write("null");
    try (FakeKubelet kubelet = new FakeKubelet(node)) {
      kubelet.start();
      try (RunningPlugin _ = new RunningPlugin(node, "a", kubelet, Map.of())) {
        Wait.until("the pool", () -> kubelet.serves(VFS, 8));
        assertThat(kubelet.options(VFS).getGetPreferredAllocationAvailable()).isFalse();
        assertThat(kubelet.preferred(VFS, 2, FREE)).isEmpty();
        write("\"spread\"");
        Wait.until("the option", () -> kubelet.options(VFS).getGetPreferredAllocationAvailable());
        assertThat(kubelet.preferred(VFS, 2, FREE)).containsExactly(FREE[0], FREE[2]);
        write("\"packed\"");
        Wait.until(
            "the new policy",
            () -> kubelet.preferred(VFS, 2, FREE).equals(List.of(FREE[0], FREE[1])));
        write("null");
        Wait.until(
            "the option to go", () -> !kubelet.options(VFS).getGetPreferredAllocationAvailable());
        assertThat(kubelet.serves(VFS, 8)).isTrue();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"\"concentrated\"", "true", "[\"packed\"]"})
  void aWrongValueRejectsThePool(String policy) {
    Checked checked = Checked.text(FakeHost.standard(node, 4), "a.json", sriov(policy));
    assertThat(checked.resources()).isEmpty();
    assertThat(checked.errors())
        .singleElement()
        .asString()
        .contains("allocationPolicy", "write packed or spread");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "configList: [{resourceName: a, rdmaHcaMax: 1, devices: [ens24np0], allocationPolicy:"
            + " packed}]",
        "pools: {shared: {cpus: '1', allocationPolicy: packed}}",
        "{domain: a.io, devices: [{name: aa, groups: [{paths: [{path: /dev/zero}]}],"
            + " allocationPolicy: packed}]}"
      })
  void otherPoolsSayThatItHasNoEffect(String config) {
    Checked checked = Checked.text(FakeHost.standard(node, 4), "a.yaml", config);
    assertThat(checked.errors()).isEmpty();
    assertThat(checked.warnings())
        .anyMatch(text -> text.contains("allocationPolicy: is ignored, because only SR-IOV"));
  }
}
