package dev.holdfast.plugin.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostFilesTest {
  @Test
  void aMultibyteCharacterIsReadWholeAtAnyOffset(@TempDir Path root) throws IOException {
    for (int offset = 0; offset < 130; offset++) {
      String serial = "x".repeat(offset) + "ü";
      Files.writeString(root.resolve("serial"), serial + "\n");
      assertThat(new HostFiles(root).text("/serial")).contains(serial);
    }
  }
}
