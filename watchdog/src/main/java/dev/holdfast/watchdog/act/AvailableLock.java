package dev.holdfast.watchdog.act;

import dev.holdfast.common.node.OwnerLock;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link RolloutTimer}'s signal, as a lock in the file that the two plugins share. */
public final class AvailableLock implements RolloutTimer.Signal {
  private static final Logger LOG = LoggerFactory.getLogger(AvailableLock.class);

  private final Path stateDir;
  private @Nullable FileChannel file;

  public AvailableLock(Path stateDir) {
    this.stateDir = stateDir;
  }

  /** A failure is tried again at the next call. The alarm for the state directory reports it. */
  @Override
  public void set(boolean raised) {
    try {
      if (raised && file == null) {
        file = FileChannel.open(stateDir.resolve(OwnerLock.FILE), StandardOpenOption.WRITE);
        if (file.tryLock(OwnerLock.AVAILABLE, 1, /* shared= */ false) == null) {
          set(false);
        }
      } else if (!raised && file != null) {
        FileChannel open = file;
        file = null;
        open.close();
      }
    } catch (IOException e) {
      LOG.debug("Cannot lock {}: {}", OwnerLock.FILE, Text.cause(e));
      set(false);
    }
  }

  @Override
  public boolean isRaisedByAnother() {
    return file == null && OwnerLock.isHeld(stateDir, OwnerLock.AVAILABLE);
  }
}
