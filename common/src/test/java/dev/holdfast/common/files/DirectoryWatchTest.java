package dev.holdfast.common.files;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class DirectoryWatchTest {
  @TempDir Path directory;
  private final AtomicInteger calls = new AtomicInteger();

  @ParameterizedTest(name = "with inotify: {0}")
  @ValueSource(booleans = {true, false})
  void seesASocketComeAndGo(boolean inotify) throws IOException {
    try (DirectoryWatch _ =
        new DirectoryWatch(
            List.of(directory),
            calls::incrementAndGet,
            () -> {},
            () -> {
              if (!inotify) {
                throw new IOException(
                    "User limit of inotify instances reached or too many open files");
              }
              return FileSystems.getDefault().newWatchService();
            })) {
      Files.createFile(directory.resolve("kubelet.sock"));
      await().until(() -> calls.get() == 1);
      Files.delete(directory.resolve("kubelet.sock"));
      await().until(() -> calls.get() == 2);
    }
  }

  @Test
  void anOverflowWakesTheCallerThoughItsEventsAreLost() throws Exception {
    Semaphore busy = new Semaphore(0);
    try (DirectoryWatch _ =
        new DirectoryWatch(
            List.of(directory),
            () -> {
              calls.incrementAndGet();
              busy.acquireUninterruptibly();
            })) {
      Files.createFile(directory.resolve("first.sock"));
      await().until(() -> calls.get() == 1);
      // Names that would wake nobody, and more than the JDK keeps.
      for (int i = 0; i < 2000; i++) {
        Files.createFile(directory.resolve("." + i));
      }
      busy.release(100);
      await().until(() -> calls.get() > 1);
    }
  }

  @Test
  void followsADirectoryThatIsMadeLater() throws IOException {
    Path later = directory.resolve("later");
    try (DirectoryWatch _ = new DirectoryWatch(List.of(later), calls::incrementAndGet)) {
      Files.createFile(Files.createDirectory(directory.resolve("draft")).resolve("kubelet.sock"));
      Files.move(directory.resolve("draft"), later);
      await().until(() -> calls.get() > 0);
    }
  }
}
