package dev.holdfast.watchdog.act;

import dev.holdfast.common.files.Folders;
import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Keeps a rollout from replacing a pod that serves with one that does not.
 *
 * <p>A readiness probe cannot do this. A restarting kubelet reports every probed pod as not Ready
 * for a moment, and the DaemonSet controller then deletes the old pod, however broken the new one
 * is. So a surging pod has no such probe, and its watchdog exits before minReadySeconds are up.
 */
public final class RolloutGate {
  /** Must stay well below the manifest's minReadySeconds. */
  public static final Duration PATIENCE = Duration.ofSeconds(10);

  private final Path pluginDir;
  private final Instant closesAt;
  private boolean passed;

  public RolloutGate(Path pluginDir, Instant started) {
    this.pluginDir = pluginDir;
    this.closesAt = started.plus(PATIENCE);
  }

  /**
   * Whether this pod has had its time, serves nothing yet, and would cost the node one that does.
   */
  public boolean mustExit(Observation seen) {
    passed |=
        seen.plugin() instanceof PluginView.Foreign
            || seen.status().filter(PluginStatus::getReady).isPresent();
    return !passed
        && !seen.now().isBefore(closesAt)
        && anotherPodServes(seen.status().map(PluginStatus::getInstance));
  }

  /** How soon it must be asked again, if at all. */
  public Optional<Duration> lookAgain(Instant now) {
    return passed || !now.isBefore(closesAt)
        ? Optional.empty()
        : Optional.of(Duration.between(now, closesAt));
  }

  private boolean anotherPodServes(Optional<String> ownInstance) {
    try {
      return Folders.names(pluginDir).stream()
          .filter(SocketNames::isOurs)
          .filter(name -> ownInstance.filter(name::contains).isEmpty())
          .anyMatch(name -> SocketState.of(pluginDir.resolve(name)) == SocketState.LISTENING);
    } catch (IOException e) {
      return false;
    }
  }
}
