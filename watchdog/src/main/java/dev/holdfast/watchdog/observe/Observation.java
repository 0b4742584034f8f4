package dev.holdfast.watchdog.observe;

import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What one look found. Whatever could not be seen is unknown, and unknown is never 0.
 *
 * @param stateFailure why the watchdog's own state is not stored
 */
public record Observation(
    Instant now,
    PluginView plugin,
    KubeletView kubelet,
    Optional<NodeView> node,
    Optional<String> stateFailure) {
  public Optional<PluginStatus> status() {
    return plugin.answer();
  }

  public Optional<ResourceStatus> sent(String resource) {
    return status()
        .flatMap(status ->
            status.getResourcesList().stream()
                .filter(candidate -> candidate.getName().equals(resource))
                .findFirst());
  }

  public boolean isPaused() {
    return node.filter(NodeView::paused).isPresent();
  }

  /**
   * The Node, if its counts can be trusted: a Node that is not Ready shows whatever it showed last.
   */
  public Optional<NodeView> currentNode() {
    return node.filter(view -> view.current() && view.ready());
  }

  /** The last known labels; none before the first contact with the API server. */
  public Optional<Map<String, String>> labels() {
    return node.map(NodeView::labels);
  }

  public OptionalInt kubeletCount(String resource) {
    return kubelet.listed().isPresent()
        ? OptionalInt.of(kubelet.tally(resource).count())
        : OptionalInt.empty();
  }

  public OptionalInt nodeCount(String resource) {
    return currentNode()
        .map(view -> OptionalInt.of(view.allocatable().getOrDefault(resource, 0)))
        .orElse(OptionalInt.empty());
  }
}
