package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The plugin, the kubelet and the Node at one moment. Whatever could not be seen is empty, never 0.
 *
 * @param node empty until the API server has answered once
 * @param safeguards those that are on
 * @param process the plugin's; looked at only when something is wrong
 * @param bootedAt when the host started
 */
public record Observation(
    Instant now,
    PluginView plugin,
    KubeletView kubelet,
    Optional<NodeView> node,
    ThirdPartyView thirdParty,
    Map<Safeguard, Safeguard.Health> safeguards,
    Optional<ProcessSample> process,
    Instant bootedAt) {
  public Optional<PluginStatus> status() {
    return plugin.answer();
  }

  /** Whether this pod has no plugin of its own. */
  public boolean isWatchdogOnly() {
    return plugin instanceof PluginView.ThirdParty;
  }

  /** False if the plugin did not answer. */
  public boolean hasRole(Role... anyOf) {
    return status().filter(status -> List.of(anyOf).contains(status.getRole())).isPresent();
  }

  /** During a rollout, only one of the two pods acts for the node. */
  public boolean actsForNode() {
    return status().isEmpty() || hasRole(Role.ROLE_OWNER, Role.ROLE_SUCCESSOR);
  }

  public List<ConfigFileStatus> configFiles() {
    return status().map(PluginStatus::getConfigFilesList).orElse(List.of());
  }

  /** What the plugin says that it has sent to the kubelet. */
  public List<ResourceStatus> sent() {
    return status().map(PluginStatus::getResourcesList).orElse(List.of());
  }

  public Optional<ResourceStatus> sent(String resource) {
    return sent().stream().filter(status -> status.getName().equals(resource)).findFirst();
  }

  /** Whether the API server's first answer is still to come. */
  public boolean awaitsNode() {
    return safeguards.get(Safeguard.NODE_WATCH) instanceof Safeguard.Untested;
  }

  public boolean hasApiServer() {
    return safeguards.containsKey(Safeguard.NODE_WATCH);
  }

  /** Whether the plugin runs or waits for a CPU, so that a restart would not help it. */
  public boolean isPluginRunnable() {
    return process.filter(ProcessSample::runnable).isPresent();
  }

  /** The Node, if its counts can be trusted. One that is not Ready shows what it showed last. */
  public Optional<NodeView> readyNode() {
    return node.filter(view -> view.state() == NodeView.State.READY);
  }

  public Optional<Map<String, String>> labels() {
    return node.map(NodeView::labels);
  }

  public OptionalInt kubeletCount(String resource) {
    return DraView.isDriver(resource)
        ? OptionalInt.empty()
        : kubelet.healthyIds(resource).stream().mapToInt(HealthyIds::count).findFirst();
  }

  /** What the scheduler goes by: the Node's allocatable, or a DRA driver's slices. */
  public OptionalInt nodeCount(String resource) {
    if (DraView.isDriver(resource)) {
      return thirdParty.dra().map(dra -> dra.devices(resource)).orElse(OptionalInt.empty());
    }
    return readyNode().stream()
        .mapToInt(view -> view.allocatable().getOrDefault(resource, 0))
        .findFirst();
  }

  /** The kubelet's count, or the Node's if the kubelet cannot be asked. */
  public OptionalInt listedCount(String resource) {
    OptionalInt count = kubeletCount(resource);
    return count.isPresent() ? count : nodeCount(resource);
  }

  /**
   * Whether the kubelet lists other device IDs than the plugin sent. If the kubelet cannot be
   * asked, this compares the Node's count. If neither is known, nothing differs.
   */
  public boolean differsFrom(ResourceStatus sent) {
    return kubelet
        .healthyIds(sent.getName())
        .map(ids -> !ids.equals(new HealthyIds(sent.getHealthy(), sent.getHealthyDigest())))
        .orElse(nodeCount(sent.getName()).orElse(sent.getHealthy()) != sent.getHealthy());
  }

  Observation with(PluginView nextPlugin, KubeletView nextKubelet, Optional<ProcessSample> sample) {
    return new Observation(
        now, nextPlugin, nextKubelet, node, thirdParty, safeguards, sample, bootedAt);
  }
}
