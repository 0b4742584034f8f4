package dev.holdfast.plugin.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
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

    assertThat(RegistrationWarmUp.run(directory, 5)).isEqualTo(5);
    assertThat(directory).isEmptyDirectory();
  }
}
