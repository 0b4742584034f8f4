package dev.holdfast.plugin.core.handover;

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
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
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
  void aSuccessorOverwritesTheSampleInTheSameFormat() throws IOException {
    String sample = succession();
    assertThat(sample).isEqualTo(Samples.text("state-v1/handover.lock"));
    try (FileChannel other = FileChannel.open(file, WRITE);
        FileLock _ = other.lock(0, 1, false);
        LockFile locks = new LockFile(state)) {
      assertThat(locks.poll().isOwner()).isFalse();
      assertThat(locks.trySucceed()).isTrue();
    }
    assertThat(succession())
        .isNotEqualTo(sample)
        .matches("\\{\"version\":1,\"succession\":\"[0-9a-f]{16}\"}\n");
  }

  @Test
  void theOwnerLocksByteZero() throws IOException {
    try (FileChannel other = FileChannel.open(file, WRITE);
        FileLock _ = other.lock(0, 1, false);
        LockFile locks = new LockFile(state)) {
      assertThat(locks.poll().isOwner()).isFalse();
      assertThat(locks.trySucceed()).as("byte one is free").isTrue();
    }
  }

  @Test
  void theSuccessorLocksByteOne() throws IOException {
    try (FileChannel other = FileChannel.open(file, WRITE);
        FileLock _ = other.lock(1, 1, false);
        LockFile locks = new LockFile(state)) {
      NodeLocks.State found = locks.poll();
      assertThat(found.isOwner()).isTrue();
      assertThat(found.hasSuccessor()).isTrue();
    }
  }

  @Test
  void theOwnerCannotBeItsOwnSuccessor() {
    try (LockFile locks = new LockFile(state)) {
      assertThat(locks.poll().hasSuccessor()).isFalse();
      assertThat(locks.trySucceed()).isFalse();
    }
  }

  @Test
  void theOwnerTakesTheRoomForTheRecordAtItsStart() throws IOException {
    Files.delete(file);
    String first = succession();
    assertThat(file).hasSize(Samples.text("state-v1/handover.lock").length());
    assertThat(succession()).isEqualTo(first);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aNewPodThatCannotRecordItsSuccessionLeavesTheNodeToTheOwner() throws IOException {
    Files.delete(file);
    Files.createSymbolicLink(file, Path.of("/dev/full"));
    try (FileChannel other = FileChannel.open(file, WRITE);
        FileLock _ = other.lock(0, 1, false);
        LockFile locks = new LockFile(state)) {
      assertThat(locks.poll().isOwner()).isFalse();
      assertThat(locks.trySucceed()).isFalse();
    }
  }

  private String succession() {
    try (LockFile locks = new LockFile(state)) {
      return locks.poll().succession();
    }
  }
}
