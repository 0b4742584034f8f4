package dev.holdfast.boot.placeholder;

import dev.holdfast.boot.plan.OwnPools;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.text.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the checkpoint and the stored pools for all placeholders, again only when they have
 * changed.
 */
public final class NodeFiles {
  private static final Logger LOG = LoggerFactory.getLogger(NodeFiles.class);

  private final Path pluginDir;
  private final OwnPools own;
  private Optional<String> checkpoint = Optional.empty();
  private Map<String, HealthyIds> listed = Map.of();
  private String pools = "";
  private Set<String> ownResources = Set.of();

  public NodeFiles(Path pluginDir, OwnPools own) {
    this.pluginDir = pluginDir;
    this.own = own;
  }

  Optional<String> checkpointIdentity() {
    return Directories.identity(pluginDir.resolve(Checkpoint.FILE));
  }

  /** What the checkpoint lists, unless it is still the one with this identity. */
  synchronized Optional<HealthyIds> listedSince(Optional<String> before, String resource) {
    Optional<String> identity = checkpointIdentity();
    try {
      if (identity.equals(before)) {
        return Optional.empty();
      }
      if (!identity.equals(checkpoint)) {
        listed = Checkpoint.healthyIds(pluginDir);
        checkpoint = identity;
      }
      return Optional.of(HealthyIds.of(resource, listed));
    } catch (IOException e) {
      LOG.debug("Cannot read the checkpoint: {}", Text.cause(e));
      return Optional.empty();
    }
  }

  /** Whether Holdfast's plugin has started with a config that lacks this resource. */
  synchronized boolean hasLeftTheConfig(String resource) {
    try {
      String identity = own.identity();
      if (!identity.equals(pools)) {
        ownResources = own.names();
        pools = identity;
      }
      return !ownResources.contains(resource);
    } catch (IOException e) {
      LOG.debug("Cannot read the stored pools: {}", Text.cause(e));
      return false;
    }
  }
}
