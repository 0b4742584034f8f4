package dev.holdfast.plugin.handover;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.node.OwnerLock;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The node's locks, as two bytes of one file in the state directory. */
public final class LockFile implements NodeLocks, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LockFile.class);
  private static final long OWNER = OwnerLock.POSITION;
  private static final long SUCCESSOR = 1;

  private final Path path;
  private final FailureLog outage = new FailureLog(LOG);
  // One channel for life: closing any descriptor of the file drops all of a process's locks on it.
  private @Nullable FileChannel channel;
  private volatile boolean owner;
  private @Nullable FileLock succeeding;

  public LockFile(Path stateDir) {
    path = stateDir.resolve(OwnerLock.FILE);
    open();
  }

  /** Where locks do not work, every pod is an owner: to serve matters more than to take turns. */
  @Override
  public boolean tryOwn() {
    try {
      owner = lock(OWNER) != null || channel == null;
    } catch (IOException e) {
      unusable(e);
      owner = true;
    }
    if (owner) {
      stopSucceeding();
    }
    return owner;
  }

  /** For any thread. */
  public boolean isOwner() {
    return owner;
  }

  @Override
  public boolean trySucceed() {
    try {
      succeeding = lock(SUCCESSOR);
      if (succeeding != null && channel != null) {
        String succession = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        channel.write(
            ByteBuffer.wrap(
                (Json.compact(Json.object().with("version", 1).with("succession", succession))
                        + "\n")
                    .getBytes(UTF_8)),
            0);
      }
    } catch (IOException e) {
      unusable(e);
    }
    return succeeding != null;
  }

  @Override
  public void stopSucceeding() {
    try {
      if (succeeding != null) {
        succeeding.release();
      }
    } catch (IOException e) {
      unusable(e);
    }
    succeeding = null;
  }

  @Override
  public boolean hasSuccessor() {
    if (channel == null) {
      // The directory may have become usable, and the next pod must then find the node owned.
      open();
    }
    try (FileLock probe = lock(SUCCESSOR)) {
      return probe == null && channel != null;
    } catch (IOException e) {
      unusable(e);
      return false;
    }
  }

  @Override
  public String lastSuccession() {
    ByteBuffer content = ByteBuffer.allocate(64);
    try {
      if (channel != null) {
        channel.read(content, 0);
      }
    } catch (IOException e) {
      unusable(e);
    }
    byte[] bytes = new byte[content.flip().remaining()];
    content.get(bytes);
    return new String(bytes, UTF_8);
  }

  @Override
  public void close() {
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      unusable(e);
    }
  }

  private void open() {
    try {
      Files.createDirectories(requireNonNull(path.getParent()));
      channel =
          FileChannel.open(
              path, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
      if (owner) {
        var _ = lock(OWNER);
      }
    } catch (IOException e) {
      unusable(e);
    }
  }

  private @Nullable FileLock lock(long position) throws IOException {
    try {
      return channel == null ? null : channel.tryLock(position, 1, false);
    } catch (OverlappingFileLockException e) {
      return null;
    }
  }

  private void unusable(IOException e) {
    outage.failed(
        "Cannot use "
            + path
            + " ("
            + Text.cause(e)
            + "), so an upgrade will have a gap. Make HOLDFAST_STATE_DIR writable and give it"
            + " room.");
  }
}
