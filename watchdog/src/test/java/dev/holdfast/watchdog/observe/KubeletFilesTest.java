package dev.holdfast.watchdog.observe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.kubelet.AllocatableReply;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.proto.podresources.AllocatableResources;
import dev.holdfast.proto.podresources.ContainerDevices;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KubeletFilesTest {
  private static final String CHECKPOINT =
      "{\"Data\":{\"PodDeviceEntries\":null,\"RegisteredDevices\":{\"a/a\":[\"1\"],\"b/b\":[],\"c/c\":null}},\"Checksum\":1}";

  @Test
  void aDeviceOnTwoNumaNodesCountsOnce() throws IOException {
    AllocatableResources.Builder reply = AllocatableResources.newBuilder();
    String longId = "x".repeat(1000);
    for (String entry : List.of("a/a 1", "b/b 1", "a/a 2", "a/a 1", "b/b " + longId)) {
      reply.addDevices(
          ContainerDevices.newBuilder()
              .setResourceName(entry.substring(0, 3))
              .addDeviceIds(entry.substring(4)));
    }
    assertThat(
            AllocatableReply.read(new ByteArrayInputStream(reply.build().toByteArray()))
                .healthyIds())
        .isEqualTo(
            Map.of(
                "a/a",
                new HealthyIds(2, IdDigest.of("1") + IdDigest.of("2")),
                "b/b",
                new HealthyIds(2, IdDigest.of("1") + IdDigest.of(longId))));
  }

  @Test
  void theCheckpointTellsWhichResourcesHadHealthyDevices(@TempDir Path directory)
      throws IOException {
    Files.writeString(directory.resolve("kubelet_internal_checkpoint"), CHECKPOINT);
    assertThat(Checkpoint.listed(directory, Set.of("1"))).isEqualTo(Map.of("a/a", Set.of("1")));
    assertThat(Checkpoint.allocations(directory)).isEmpty();
  }

  @Test
  void aTruncatedCheckpointIsAnError(@TempDir Path directory) throws IOException {
    Files.writeString(
        directory.resolve("kubelet_internal_checkpoint"), CHECKPOINT.substring(0, 64));
    assertThatThrownBy(() -> Checkpoint.listed(directory, Set.of()))
        .isInstanceOf(IOException.class);
  }
}
