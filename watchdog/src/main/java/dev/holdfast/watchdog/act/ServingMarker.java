package dev.holdfast.watchdog.act;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.status.AdminSocket;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An empty file beside the control socket, which says that this pod has passed the {@link
 * RolloutGate}. It lasts as long as the pod does.
 */
public record ServingMarker(Path controlSocket) {
  private static final Logger LOG = LoggerFactory.getLogger(ServingMarker.class);
  private static final Duration POLL = Duration.ofMillis(100);
  // The kubelet does nothing else for a pod while its hook runs.
  private static final Duration START_DEADLINE = Duration.ofMinutes(2);

  public boolean exists() {
    return Files.exists(path());
  }

  public void create() {
    try {
      Files.write(path(), new byte[0]);
    } catch (IOException e) {
      LOG.warn(
          "Cannot make {} ({}), so the pod's postStart hook will fail; mount an emptyDir there",
          path(),
          Text.cause(e));
    }
  }

  /** The postStart hook: waits for the file, and says whether it came before the watchdog ended. */
  public boolean await(InstantSource clock) throws InterruptedException {
    Instant start = clock.instant();
    boolean hasRun = false;
    while (!exists()) {
      boolean runs = SocketState.of(AdminSocket.beside(controlSocket)) == SocketState.LISTENING;
      if (!runs && (hasRun || Durations.elapsed(start, START_DEADLINE, clock.instant()))) {
        return exists();
      }
      hasRun |= runs;
      Thread.sleep(POLL);
    }
    return true;
  }

  private Path path() {
    return controlSocket.resolveSibling("gate-open");
  }
}
