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
class FolderWatchTest {
  @TempDir Path folder;
  private final AtomicInteger calls = new AtomicInteger();

  @ParameterizedTest(name = "with inotify: {0}")
  @ValueSource(booleans = {true, false})
  void seesASocketComeAndGo(boolean inotify) throws IOException {
    try (FolderWatch _ =
        new FolderWatch(
            List.of(folder),
            calls::incrementAndGet,
            () -> {
              if (!inotify) {
                throw new IOException(
                    "User limit of inotify instances reached or too many open files");
              }
              return FileSystems.getDefault().newWatchService();
            })) {
      Files.createFile(folder.resolve("kubelet.sock"));
      await().until(() -> calls.get() == 1);
      Files.delete(folder.resolve("kubelet.sock"));
      await().until(() -> calls.get() == 2);
    }
  }

  @Test
  void anOverflowWakesTheCallerThoughItsEventsAreLost() throws Exception {
    Semaphore busy = new Semaphore(0);
    try (FolderWatch _ =
        new FolderWatch(
            List.of(folder),
            () -> {
              calls.incrementAndGet();
              busy.acquireUninterruptibly();
            })) {
      Files.createFile(folder.resolve("first.sock"));
      await().until(() -> calls.get() == 1);
      // Names that would wake nobody, and more than the JDK keeps.
      for (int i = 0; i < 2000; i++) {
        Files.createFile(folder.resolve("." + i));
      }
      busy.release(100);
      await().until(() -> calls.get() > 1);
    }
  }

  @Test
  void followsAFolderThatIsMadeLater() throws IOException {
    Path later = folder.resolve("later");
    try (FolderWatch _ = new FolderWatch(List.of(later), calls::incrementAndGet)) {
      Files.createFile(Files.createDirectory(folder.resolve("draft")).resolve("kubelet.sock"));
      Files.move(folder.resolve("draft"), later);
      await().until(() -> calls.get() > 0);
    }
  }
}
