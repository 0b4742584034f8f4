package dev.holdfast.common.node;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The lock that the plugin which owns an installation's resources holds for as long as it runs. */
public final class OwnerLock {
  public static final String FILE = "handover.lock";

  /** The byte of the file that is locked. */
  public static final long POSITION = 0;

  /** The byte that a new pod's watchdog locks once its minReadySeconds have passed. */
  public static final long AVAILABLE = 2;

  private OwnerLock() {}

  /**
   * The plugin must not call this: closing the file would drop the locks that its process has on
   * it.
   */
  public static boolean isHeld(Path stateDir, long position) {
    try (FileChannel file = FileChannel.open(stateDir.resolve(FILE), StandardOpenOption.READ);
        FileLock probe = file.tryLock(position, 1, /* shared= */ true)) {
      return probe == null;
    } catch (IOException e) {
      return false;
    }
  }
}
