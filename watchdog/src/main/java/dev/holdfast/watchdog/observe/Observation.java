package dev.holdfast.watchdog.observe;

import dev.holdfast.proto.control.PluginStatus;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** What one look found. Whatever could not be seen is unknown, and unknown is never 0. */
public record Observation(
    Instant now, PluginView plugin, KubeletView kubelet, Optional<NodeView> node) {
  public Optional<PluginStatus> status() {
    return plugin instanceof PluginView.Answering answering
        ? Optional.of(answering.status())
        : Optional.empty();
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
