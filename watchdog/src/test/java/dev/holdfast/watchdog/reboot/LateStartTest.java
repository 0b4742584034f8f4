package dev.holdfast.watchdog.reboot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.observe.Observations;
import dev.holdfast.watchdog.observe.PluginView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LateStartTest {
  @TempDir Path state;
  private Cover cover = Cover.OFF;

  @Test
  void aRebootThatHoldfastBootHasCoveredIsQuiet() {
    start("one", Cause.CAUSE_START, true);
    cover = Cover.COVERED;
    assertThat(start("two", Cause.CAUSE_START, true)).isEmpty();
  }

  @Test
  void holdfastBootIsRecommendedOnlyWhereItIsOff() {
    start("one", Cause.CAUSE_START, true);
    assertThat(start("two", Cause.CAUSE_START, true).orElseThrow().message())
        .contains("holdfast-boot prevents this");
    cover = Cover.MISSED;
    assertThat(start("three", Cause.CAUSE_START, true).orElseThrow().message())
        .contains("holdfast-boot is on")
        .doesNotContain("prevents");
  }

  @Test
  void aNewKubeletThatThePluginHasMissedIsReportedOnceFromAFileOfFormatVersionOne()
      throws IOException {
    Files.copy(Samples.path("state-v1/kubelet.json"), state.resolve("kubelet.json"));
    assertThat(start("new", Cause.CAUSE_START, true))
        .get()
        .extracting(Finding.Notice::message)
        .asString()
        .contains("rdma/a", "reboot");
    assertThat(start("new", Cause.CAUSE_START, true)).isEmpty();
  }

  @Test
  void aFirstStartIsQuiet() {
    assertThat(start("one", Cause.CAUSE_START, true)).isEmpty();
  }

  @Test
  void aRestartThatOnlyTheWatchdogHasMissedIsQuiet() {
    start("one", Cause.CAUSE_START, true);
    assertThat(start("two", Cause.CAUSE_KUBELET_RESTARTED, true)).isEmpty();
  }

  @Test
  void aRebootOfADrainedNodeIsQuiet() {
    start("one", Cause.CAUSE_START, true);
    start("one", Cause.CAUSE_START, false);
    assertThat(start("two", Cause.CAUSE_START, false)).isEmpty();
  }

  private Optional<Finding.Notice> start(String kubeletRun, Cause cause, boolean held) {
    PluginStatus plugin =
        PluginStatus.newBuilder()
            .setRole(Role.ROLE_OWNER)
            .addResources(
                ResourceStatus.newBuilder().setName("rdma/a").setStreaming(true).setCause(cause))
            .build();
    PodList pods =
        new PodList(
            List.of("ns/job"),
            held ? List.of(new PodDevices("rdma/a", List.of("0"), "ns/job", "main")) : List.of());
    return new LateStart(new StateFile(state, "kubelet.json"), () -> Optional.of(kubeletRun))
        .update(
            Observations.of(Instant.EPOCH, new PluginView.Answering(plugin), Optional.of(pods)),
            _ -> cover);
  }
}
