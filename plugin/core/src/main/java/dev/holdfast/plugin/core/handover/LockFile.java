package dev.holdfast.plugin.core.handover;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.node.OwnerLock;
import dev.holdfast.common.process.ThreadOwner;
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

/**
 * The node's locks, as two bytes of one file in the state directory. One thread at a time owns it.
 */
public final class LockFile implements NodeLocks, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LockFile.class);
  private static final long OWNER = OwnerLock.POSITION;
  private static final long SUCCESSOR = 1;
  private static final String NO_SUCCESSION = record(0);

  private final Path path;
  private final ThreadOwner thread = new ThreadOwner();
  private final FailureLog failureLog = new FailureLog(LOG);
  // One channel for life: closing any descriptor of the file drops all of a process's locks on it.
  private @Nullable FileChannel channel;
  private volatile boolean owner;
  private @Nullable FileLock successorLock;

  public LockFile(Path stateDir) {
    path = stateDir.resolve(OwnerLock.FILE);
  }

  @Override
  public State poll() {
    thread.check();
    if (channel != null && !channel.isOpen()) {
      // The process is stopping, and this poll was already queued.
      return State.NOT_OWNER;
    }
    if (channel == null) {
      // Tried each time: once the directory is usable, the next pod must find the node owned.
      open();
    }
    if (!owner) {
      tryOwn();
    }
    if (!owner) {
      return State.NOT_OWNER;
    }
    // A disk that fills later must not hold up the next upgrade.
    var _ = reserveRecord();
    // The file is read before the lock is probed. A successor that comes and goes between the two
    // is then found by the next poll.
    String succession = readSuccession();
    return new State(true, probeSuccessor(), succession);
  }

  /** Lets another thread take over, after the first poll. */
  public void releaseThread() {
    thread.release();
  }

  /** Any thread may call this. */
  public boolean isOwner() {
    return owner;
  }

  @Override
  public boolean trySucceed() {
    thread.check();
    try {
      successorLock = owner || !reserveRecord() ? null : lock(SUCCESSOR);
      if (successorLock != null && channel != null) {
        channel.write(UTF_8.encode(record(ThreadLocalRandom.current().nextLong())), 0);
      }
    } catch (IOException e) {
      // Without the record, an owner that stands still meanwhile would never learn that the kubelet
      // sends Allocate to this process.
      unusable(e);
      stopSucceeding();
    }
    return successorLock != null;
  }

  @Override
  public void stopSucceeding() {
    thread.check();
    try {
      if (successorLock != null) {
        successorLock.release();
      }
    } catch (IOException e) {
      unusable(e);
    }
    successorLock = null;
  }

  @Override
  public void close() {
    thread.check();
    try {
      if (channel != null) {
        channel.close();
      }
    } catch (IOException e) {
      unusable(e);
    }
  }

  /** Where locks do not work, every pod is an owner: to serve matters more than to take turns. */
  private void tryOwn() {
    try {
      owner = lock(OWNER) != null || channel == null;
    } catch (IOException e) {
      unusable(e);
      owner = true;
    }
    if (owner) {
      stopSucceeding();
    }
  }

  private boolean probeSuccessor() {
    try (FileLock probe = lock(SUCCESSOR)) {
      return probe == null && channel != null;
    } catch (IOException e) {
      unusable(e);
      return false;
    }
  }

  private String readSuccession() {
    ByteBuffer content = ByteBuffer.allocate(64);
    try {
      if (channel != null) {
        channel.read(content, 0);
      }
    } catch (IOException e) {
      unusable(e);
    }
    return content.position() == 0 ? NO_SUCCESSION : UTF_8.decode(content.flip()).toString();
  }

  /** Only the file's first record needs room on the disk. Returns whether it is there. */
  private boolean reserveRecord() {
    try {
      if (channel != null && channel.size() == 0) {
        channel.write(UTF_8.encode(NO_SUCCESSION), 0);
      }
      return true;
    } catch (IOException e) {
      unusable(e);
      return false;
    }
  }

  private static String record(long succession) {
    String digits = HexFormat.of().toHexDigits(succession);
    return Json.compact(Json.object().with("version", 1).with("succession", digits)) + "\n";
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
    failureLog.failed(
        "Cannot use "
            + path
            + " ("
            + Text.cause(e)
            + "), so an upgrade will wait or have a gap. Make HOLDFAST_STATE_DIR writable and give"
            + " it room.");
  }
}
