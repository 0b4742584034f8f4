package dev.holdfast.plugin.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class RegistrationWarmUpTest {
  @TempDir Path directory;

  @Test
  void everyRoundGetsAListThroughAndNoSocketStays() throws Exception {
    // What a plugin that was killed during its warm-up leaves.
    Files.createFile(directory.resolve("kubelet.sock"));
    Files.createFile(directory.resolve("holdfast-00000000-2.sock"));

    assertThat(RegistrationWarmUp.run(directory, 5, InstantSource.system(), _ -> {})).isEqualTo(5);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void eachRoundIsFollowedByAWaitOfThreeTimesItsLength() throws Exception {
    Iterator<Long> seconds = List.of(0L, 1L, 4L, 6L).iterator();
    List<Duration> waits = new ArrayList<>();

    RegistrationWarmUp.run(directory, 2, () -> Instant.ofEpochSecond(seconds.next()), waits::add);
    assertThat(waits).containsExactly(Duration.ofSeconds(3), Duration.ofSeconds(6));
  }
}
