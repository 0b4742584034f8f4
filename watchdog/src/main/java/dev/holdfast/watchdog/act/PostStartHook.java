package dev.holdfast.watchdog.act;

import dev.holdfast.common.files.Directories;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;

/** Knows when the postStart hook last kept this pod from turning Ready. */
public final class PostStartHook {
  private final Path kubeletSocket;
  private final Optional<String> kubeletAtStart;
  private final InstantSource clock;
  private volatile Optional<Instant> lastHeld = Optional.empty();

  public PostStartHook(Path kubeletSocket, InstantSource clock) {
    this.kubeletSocket = kubeletSocket;
    this.kubeletAtStart = Directories.identity(kubeletSocket);
    this.clock = clock;
  }

  /**
   * The hook has connected, so it still runs. A runtime may let it outlive the kubelet that started
   * it, but the next kubelet does not wait for it.
   */
  public void seen() {
    Instant now = clock.instant();
    if (kubeletAtStart.isPresent() && kubeletAtStart.equals(Directories.identity(kubeletSocket))) {
      lastHeld = Optional.of(now);
    }
  }

  public Optional<Instant> lastHeld() {
    return lastHeld;
  }
}
