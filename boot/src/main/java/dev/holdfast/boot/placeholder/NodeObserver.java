package dev.holdfast.boot.placeholder;

import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.OwnPools;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.vendor.PluginSockets;
import dev.holdfast.common.vendor.SocketMatches;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the node's files and sockets for all placeholders. It blocks, and is for one thread. */
public final class NodeObserver {
  /** How often to observe. Only the handover waits for that, and no list does. */
  public static final Duration INTERVAL = Duration.ofMillis(250);

  private static final Logger LOG = LoggerFactory.getLogger(NodeObserver.class);

  private final NodePaths paths;
  private final OwnPools own;
  private final PluginSockets sockets;
  private final Map<String, HealthyIds> ownLists = new HashMap<>();
  private Optional<String> checkpoint;
  private Map<String, HealthyIds> listed = Map.of();
  private String pools = "";
  private Optional<Set<String>> configured = Optional.empty();
  private boolean kubeletHasPods;

  /** Call this before the kubelet starts, while its checkpoint has the lists of the last boot. */
  public NodeObserver(NodePaths paths, OwnPools own, PluginSockets sockets) {
    this.paths = paths;
    this.own = own;
    this.sockets = sockets;
    checkpoint = checkpointIdentity();
  }

  /** What is seen of each, by its resource. */
  public Map<String, Seen> observe(List<Listing> listings) {
    readChangedFiles();
    kubeletHasPods = kubeletHasPods || own.pods().haveAToken();
    Map<String, SocketMatches> plugins = sockets.find(/* podResourcesAnswers= */ false);
    boolean anyListens =
        listings.stream().anyMatch(Listing::othersMayListTheSame) && sockets.anyListens();
    Map<String, Seen> seen = new HashMap<>();
    for (Listing listing : listings) {
      String name = listing.resource();
      boolean isOwn = listing.vendor().isEmpty();
      HealthyIds ours = ownLists.computeIfAbsent(name, _ -> listing.healthyIds());
      // The checkpoint has no list for a resource whose first list the kubelet has yet to read.
      boolean otherList =
          !listed.getOrDefault(name, ours).equals(ours) && !(isOwn && releaseIsComing());
      seen.put(
          name,
          new Seen(
              kubeletHasPods,
              Optional.ofNullable(plugins.get(name))
                  .flatMap(SocketMatches::usable)
                  .filter(_ ->
                      !isOwn && SocketState.of(paths.kubeletSocket()) == SocketState.LISTENING),
              otherList,
              anyListens,
              isOwn && configured.filter(names -> !names.contains(name)).isPresent()));
    }
    return seen;
  }

  /** Holdfast's plugin calls Release, however long a stalled kubelet keeps it waiting. */
  private boolean releaseIsComing() {
    try {
      return !SocketNames.live(paths.pluginDir()).isEmpty();
    } catch (IOException e) {
      return false;
    }
  }

  private void readChangedFiles() {
    try {
      Optional<String> newCheckpoint = checkpointIdentity();
      if (!newCheckpoint.equals(checkpoint)) {
        listed = Checkpoint.healthyIds(paths.pluginDir());
        checkpoint = newCheckpoint;
      }
      String newPools = own.identity();
      if (!newPools.equals(pools)) {
        configured = Optional.of(own.names());
        pools = newPools;
      }
    } catch (IOException e) {
      LOG.debug("Cannot read the checkpoint or the stored pools: {}", Text.cause(e));
    }
  }

  private Optional<String> checkpointIdentity() {
    return Directories.identity(paths.pluginDir().resolve(Checkpoint.FILE));
  }
}
