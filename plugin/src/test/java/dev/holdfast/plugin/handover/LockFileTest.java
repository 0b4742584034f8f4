package dev.holdfast.plugin.handover;

import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.Samples;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Pods of two releases share this file during an upgrade, so its format cannot change. */
class LockFileTest {
  @TempDir Path state;
  private Path file;

  @BeforeEach
  void copyTheSampleOfFormatVersionOne() throws IOException {
    file = Files.copy(Samples.path("state-v1/handover.lock"), state.resolve("handover.lock"));
  }

  @Test
  void aSuccessorOverwritesTheSampleInTheSameFormat() {
    try (LockFile locks = new LockFile(state)) {
      String sample = locks.lastSuccession();
      assertThat(sample).isEqualTo(Samples.text("state-v1/handover.lock"));

      assertThat(locks.trySucceed()).isTrue();

      assertThat(locks.lastSuccession())
          .isNotEqualTo(sample)
          .matches("\\{\"version\":1,\"succession\":\"[0-9a-f]{16}\"}\n");
    }
  }

  @Test
  void theOwnerLocksByteZero() throws IOException {
    try (FileChannel other = FileChannel.open(file, WRITE);
        FileLock _ = other.lock(0, 1, false);
        LockFile locks = new LockFile(state)) {
      assertThat(locks.tryOwn()).isFalse();
      assertThat(locks.hasSuccessor()).isFalse();
    }
  }

  @Test
  void theSuccessorLocksByteOne() throws IOException {
    try (FileChannel other = FileChannel.open(file, WRITE);
        FileLock _ = other.lock(1, 1, false);
        LockFile locks = new LockFile(state)) {
      assertThat(locks.tryOwn()).isTrue();
      assertThat(locks.hasSuccessor()).isTrue();
    }
  }
}
