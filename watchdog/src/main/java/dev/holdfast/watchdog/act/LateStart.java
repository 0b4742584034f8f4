package dev.holdfast.watchdog.act;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import dev.holdfast.watchdog.observe.Observation;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * Finds out that the kubelet has started while Holdfast was away, as at each reboot. The kubelet
 * admits its pods at once, and those whose devices nobody lists fail for good.
 */
public final class LateStart {
  private final Storage file;
  private final Supplier<Optional<String>> kubeletRun;
  private String knownRun;
  private List<String> held;
  private boolean judged;

  /** {@code kubeletRun} tells one run of the kubelet from the next. */
  public LateStart(Storage file, Supplier<Optional<String>> kubeletRun) {
    this.file = file;
    this.kubeletRun = kubeletRun;
    JsonValue stored = file.read();
    knownRun = stored.get("kubelet").text();
    held = stored.get("held").items().stream().map(JsonValue::text).toList();
  }

  public Optional<NodeEvent> judge(Observation seen) {
    List<ResourceStatus> resources =
        seen.status()
            .filter(plugin -> plugin.getRole() == Role.ROLE_OWNER)
            .map(PluginStatus::getResourcesList)
            .orElse(List.of());
    Optional<ResourceStatus> streaming =
        resources.stream().filter(ResourceStatus::getStreaming).findFirst();
    Optional<String> run = kubeletRun.get();
    if (streaming.isEmpty() || run.isEmpty()) {
      return Optional.empty();
    }
    boolean late =
        !judged
            && !held.isEmpty()
            && !run.get().equals(knownRun)
            && streaming.get().getCause() == Cause.CAUSE_START;
    Optional<NodeEvent> notice =
        late
            ? Optional.of(
                new NodeEvent(
                    Reason.PLUGIN_STARTED_LATE,
                    "The kubelet started before the plugin did, as it does after a reboot. Pods"
                        + " that held "
                        + Text.some(held, 8)
                        + " may have failed with UnexpectedAdmissionError; delete those that no"
                        + " controller replaces."))
            : Optional.empty();
    judged = true;
    List<String> heldNow =
        resources.stream()
            .filter(resource -> mayBeHeld(resource, seen))
            .map(ResourceStatus::getName)
            .toList();
    if (!run.get().equals(knownRun) || !heldNow.equals(held)) {
      knownRun = run.get();
      held = heldNow;
      file.write(Json.object().with("kubelet", knownRun).with("held", held));
    }
    return notice;
  }

  /** Without the kubelet's list of pods, whatever has been given out may still be held. */
  private boolean mayBeHeld(ResourceStatus resource, Observation seen) {
    return seen.kubelet().pods().isPresent()
        ? !seen.kubelet().holders(resource.getName()).isEmpty()
        : resource.getAllocations() > 0 || held.contains(resource.getName());
  }
}
