package dev.holdfast.common.files;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_DELETE;
import static java.nio.file.StandardWatchEventKinds.OVERFLOW;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls back when a socket appears in or leaves a directory. It uses inotify, and polls while the
 * node has no inotify instance or watch to spare, or a directory is missing.
 */
public final class DirectoryWatch implements AutoCloseable {
  /** Opens an inotify instance. */
  public interface Inotify {
    WatchService open() throws IOException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(DirectoryWatch.class);
  private static final String CHECKPOINT = "kubelet_internal_checkpoint";
  private static final Duration POLL = Duration.ofMillis(200);
  private static final int POLLS_PER_RETRY = 25;

  private final List<Path> directories;
  private final Runnable changed;
  private final Runnable checkpointWritten;
  private final Inotify inotify;
  private final FailureLog failureLog = new FailureLog(LOG);
  private final Map<Path, WatchKey> keys = new HashMap<>();
  private final Thread thread;
  private @Nullable WatchService service;

  public DirectoryWatch(List<Path> directories, Runnable changed) {
    this(directories, changed, () -> {});
  }

  /** {@code checkpointWritten} is run only while inotify works. */
  public DirectoryWatch(List<Path> directories, Runnable changed, Runnable checkpointWritten) {
    this(directories, changed, checkpointWritten, () -> FileSystems.getDefault().newWatchService());
  }

  /** Watching has begun when this returns, so nothing that the caller does next is missed. */
  DirectoryWatch(
      List<Path> directories, Runnable changed, Runnable checkpointWritten, Inotify inotify) {
    this.directories = List.copyOf(directories);
    this.changed = changed;
    this.checkpointWritten = checkpointWritten;
    this.inotify = inotify;
    register();
    List<String> before = unwatchedSockets();
    thread = Thread.ofPlatform().name("directory-watch").daemon().start(() -> run(before));
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run(List<String> before) {
    try {
      for (int polls = 1; ; polls++) {
        boolean hasChanged = awaitEvent();
        if (service != null || polls % POLLS_PER_RETRY == 0) {
          int watched = keys.size();
          register();
          // A directory that has just appeared may have its socket already.
          hasChanged |= keys.size() > watched;
        }
        List<String> now = unwatchedSockets();
        if (hasChanged || !now.equals(before)) {
          changed.run();
        }
        before = now;
      }
    } catch (InterruptedException | ClosedWatchServiceException e) {
      closeService();
    }
  }

  private boolean awaitEvent() throws InterruptedException {
    if (service == null) {
      Thread.sleep(POLL);
      return false;
    }
    WatchKey key =
        keys.size() == directories.size()
            ? service.take()
            : service.poll(POLL.toMillis(), TimeUnit.MILLISECONDS);
    if (key == null) {
      return false;
    }
    boolean hasChanged = false;
    for (WatchEvent<?> event : key.pollEvents()) {
      String name = String.valueOf(event.context());
      // An overflow hides what happened; the caller reads the current state anyway.
      hasChanged |= event.kind().equals(OVERFLOW) || isSocket(name);
      if (name.equals(CHECKPOINT)) {
        checkpointWritten.run();
      }
    }
    if (!key.reset()) {
      keys.values().remove(key);
      return true;
    }
    return hasChanged;
  }

  private void register() {
    try {
      if (service == null) {
        service = inotify.open();
      }
      for (Path directory : directories) {
        if (!keys.containsKey(directory) && Files.isDirectory(directory)) {
          keys.put(directory, directory.register(service, ENTRY_CREATE, ENTRY_DELETE));
        }
      }
      failureLog.recovered("Watching with inotify again");
    } catch (IOException e) {
      failureLog.failed(
          "Polling "
              + directories
              + " because inotify is unavailable: "
              + Text.cause(e)
              + ". For faster recovery, raise fs.inotify.max_user_instances and max_user_watches on"
              + " the node.");
    }
  }

  /** The identities of the sockets in the directories that must be polled. */
  private List<String> unwatchedSockets() {
    List<String> sockets = new ArrayList<>();
    for (Path directory : directories) {
      try {
        for (String name :
            keys.containsKey(directory) ? List.<String>of() : Directories.names(directory)) {
          if (isSocket(name)) {
            sockets.add(name + Directories.identity(directory.resolve(name)));
          }
        }
      } catch (IOException e) {
        sockets.add(Text.cause(e));
      }
    }
    return sockets;
  }

  /**
   * Plugins name their sockets freely, so this only rules out the kubelet's checkpoint and its
   * temporary files.
   */
  private static boolean isSocket(String name) {
    return !name.startsWith(".") && !name.startsWith(CHECKPOINT);
  }

  private void closeService() {
    try {
      if (service != null) {
        service.close();
      }
    } catch (IOException e) {
      LOG.debug("Closing inotify failed: {}", Text.cause(e));
    }
  }
}
