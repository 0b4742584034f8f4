package dev.holdfast.boot.delay;

import dev.holdfast.common.time.Durations;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens a gap between the kubelet's socket and its admission of the pods.
 *
 * <p>Left alone, a kubelet can admit its pods a few milliseconds after it has made kubelet.sock,
 * which is too soon for any list. But it reads its checkpoint just before it makes that socket, and
 * until then its sync loop backs off: it looks again after 0.1, 0.3, 0.7, 1.5, 3.1 and 6.3 s. If
 * the read is held up until the loop is in its long sleep, the lists have the rest of that sleep.
 */
public final class KubeletDelay {
  /** The read comes at about the time that the loop starts, so this leaves some two seconds. */
  private static final Duration LENGTH = Duration.ofSeconds(4);

  private static final Logger LOG = LoggerFactory.getLogger(KubeletDelay.class);

  private KubeletDelay() {}

  /** Call this before the kubelet starts, and after this process has read the checkpoint. */
  public static void arm(Path checkpoint, BiConsumer<Duration, Runnable> after) {
    CompletableFuture<Void> opened = new CompletableFuture<>();
    try {
      FileLease lease = new FileLease(checkpoint, () -> opened.complete(null));
      var _ =
          opened.thenRun(() -> {
            LOG.info(
                "Holding up the first read of the checkpoint for {}, to give the lists a head"
                    + " start",
                Durations.format(LENGTH));
            after.accept(LENGTH, lease::close);
          });
    } catch (IOException e) {
      LOG.warn("The kubelet may admit its pods before it has the lists: {}", e.getMessage());
    }
  }
}
