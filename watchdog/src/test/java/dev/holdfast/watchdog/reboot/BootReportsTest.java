package dev.holdfast.watchdog.reboot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.boot.BootInstall;
import dev.holdfast.common.boot.BootInstall.Outcome;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Json;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.observe.Observations;
import dev.holdfast.watchdog.observe.PluginView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BootReportsTest {
  private static final String GPU = "vendor.io/gpu";

  private NodePaths paths;
  private Optional<PodList> pods = Optional.empty();
  private Instant now = Instant.EPOCH;
  private PluginView plugin = new PluginView.ThirdParty();
  private int requests;

  @BeforeEach
  void setUp(@TempDir Path root) {
    paths =
        new NodePaths(
            root, root, root.resolve("run/control.sock"), root.resolve("state"), Optional.empty());
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({"KEPT, journalctl -b -u holdfast-boot", "ADDED, its unit was gone"})
  void aBootWithoutARunIsReportedOnceWithItsCause(Outcome afterTheBoot, String cause) {
    new BootInstall(Outcome.ADDED, "").write(paths);
    assertThat(messages(start("first"))).isEmpty();
    assertThat(start("first").cover(GPU)).isEqualTo(Cover.NEW);
    assertThat(messages(start("first"))).as("a new pod in the same boot").isEmpty();

    new BootInstall(afterTheBoot, "").write(paths);
    BootReports reports = start("second");
    assertThat(reports.cover(GPU)).isEqualTo(Cover.MISSED);
    assertThat(messages(reports)).singleElement().asString().contains("kept no pod", cause);
    assertThat(messages(start("second"))).isEmpty();
  }

  @Test
  void aMachineImageIsQuietAtItsFirstBootAndThenSaysWhyARunWasOfNoUse() {
    report("first", "there was no checkpoint", Map.of());
    assertThat(messages(start("first"))).isEmpty();
    report("second", "the kubelet was running before it", Map.of());
    assertThat(messages(start("second")))
        .singleElement()
        .asString()
        .contains("the kubelet was running before it");
    assertThat(messages(start("third")))
        .singleElement()
        .asString()
        .contains("systemd did not start it");
    assertThat(messages(start("fourth"))).as("it has been removed by hand").isEmpty();
  }

  @Test
  void afterARemovalNoRunIsExpected() {
    new BootInstall(Outcome.ADDED, "").write(paths);
    assertThat(messages(start("first"))).isEmpty();
    new BootInstall(Outcome.REMOVED, "").write(paths);
    assertThat(messages(start("first"))).isEmpty();
    BootReports reports = start("second");
    assertThat(reports.cover(GPU)).isEqualTo(Cover.OFF);
    assertThat(messages(reports)).isEmpty();
  }

  @Test
  void onlyThePodsThatTheKubeletStillHasCountAsKept() throws IOException {
    BootReport.Resource three =
        new BootReport.Resource(
            3, List.of("kept", "ended", "replaced"), BootReport.State.HANDED_OVER);
    report("first", "", Map.of(GPU, three));
    Files.writeString(
        paths.pluginDir().resolve(Checkpoint.FILE),
        Json.compact(
            Map.of(
                "PodDeviceEntries",
                List.of(entry("kept", "0"), entry("ended", "1"), entry("replacement", "2")))));
    BootReports reports = start("first");
    assertThat(messages(reports)).isEmpty();
    assertThat(requests).isOne();

    pods =
        Optional.of(
            new PodList(
                List.of("ns/a", "ns/b"),
                List.of(
                    new PodDevices(GPU, List.of("0"), "ns/a", "main"),
                    new PodDevices(GPU, List.of("2"), "ns/b", "main"))));
    assertThat(messages(reports))
        .singleElement()
        .asString()
        .contains("kept the pods of " + GPU + " (1 pod)");
  }

  @Test
  void aWarningDoesNotWaitForEverForTheListOfPods() {
    report(
        "first",
        "",
        Map.of(GPU, new BootReport.Resource(1, List.of("a"), BootReport.State.TIMED_OUT)));
    BootReports reports = start("first");
    assertThat(messages(reports)).isEmpty();
    now = now.plusSeconds(30);
    assertThat(messages(reports)).singleElement().asString().contains("HOLDFAST_BOOT_TIMEOUT");
  }

  @Test
  void aNewInstallationWithOtherPoolsDoesNotReportTheLastRebootAgain() {
    BootReport.Resource late = new BootReport.Resource(1, List.of("a"), BootReport.State.TIMED_OUT);
    pods = Optional.of(new PodList(List.of(), List.of()));
    plugin = new PluginView.Answering(PluginStatus.getDefaultInstance());
    report("first", "", Map.of(GPU, late));
    assertThat(messages(start("first"))).isEmpty();
    report("second", "", Map.of(GPU, late));
    assertThat(messages(start("second"))).hasSize(1);
  }

  private static Object entry(String uid, String id) {
    return Map.of("PodUID", uid, "ResourceName", GPU, "DeviceIDs", Map.of("-1", List.of(id)));
  }

  private void report(String bootId, String skipped, Map<String, BootReport.Resource> resources) {
    new BootReport("run-" + bootId, bootId, skipped, "", resources, List.of())
        .write(paths.pluginDir());
  }

  private BootReports start(String bootId) {
    return new BootReports(
        paths, bootId, new StateFile(paths.stateDir(), "boot.json"), () -> requests++);
  }

  private List<String> messages(BootReports reports) {
    return reports.update(Observations.of(now, plugin, pods)).stream()
        .map(Finding.Notice::message)
        .toList();
  }
}
