package dev.holdfast.watchdog.diagnose;

import dev.holdfast.watchdog.observe.NodeView;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an observation suggests about a resource or the node. The names, in lower case, are a public
 * contract: they appear in metrics and in {@code status}.
 */
public enum Symptom {
  HEALTHY("all counts agree"),
  CATCHING_UP("the Node has yet to show the last change"),
  UNVERIFIED("neither the kubelet's count nor the Node's can be seen"),
  STARTING("waiting for the first devices"),
  PAUSED("the Node's annotation " + NodeView.PAUSE_ANNOTATION + " has paused the watchdog"),
  HANDOVER("another Holdfast pod serves this node"),
  KUBELET_DOWN("the kubelet does not answer"),
  PLUGIN_DOWN("the plugin is not running", Reason.PLUGIN_DOWN),
  PLUGIN_FROZEN("the plugin is frozen", Reason.PLUGIN_DOWN),
  FOLDER_DELETED(
      "the kubelet's folder was deleted on the host, and the container still has the old one"
          + " mounted",
      Reason.RESOURCE_LOST),
  PERMISSION_DENIED("a socket may not be used", Reason.RESOURCE_LOST),
  NO_STREAM("the plugin has no stream to the kubelet", Reason.RESOURCE_LOST),
  DISPLACED(
      "the kubelet does not list what the plugin sent, most likely because another process"
          + " registered the name",
      Reason.RESOURCE_LOST),
  PROBABLY_DISPLACED(
      "the Node does not show what the plugin sent, and the kubelet cannot be asked",
      Reason.RESOURCE_LOST),
  CONTESTED("another plugin is serving the same name", Reason.RESOURCE_CONTESTED),
  NODE_STALE(
      "the kubelet has the devices, but the Node's status does not show them",
      Reason.NODE_STATUS_STALE),
  DISCONNECTED("the kubelet has lost its stream to the plugin", Reason.RESOURCE_LOST),
  UNREGISTERED("no plugin has registered it with the kubelet", Reason.RESOURCE_LOST),
  SLICES_MISSING("the DRA driver has not published its devices", Reason.RESOURCE_LOST),
  DRIVER_DOWN("the DRA driver does not answer", Reason.PLUGIN_DOWN),
  DEVICES_MISSING("the number of healthy devices is not the expected one", Reason.DEVICES_MISSING),
  ALLOCATE_FAILING("pods that ask for it fail, because Allocate does", Reason.ALLOCATE_FAILING),
  UNPROVEN("the kubelet has not kept the expected devices", Reason.RESOURCE_LOST),
  PLUGIN_CRASHING("the plugin keeps crashing", Reason.PLUGIN_DOWN),
  SCAN_STALLED(
      "the scan of the devices has stalled, so their health is not known", Reason.PLUGIN_DEGRADED),
  HOST_MOUNT_MISSING("a mount of the host is missing", Reason.PLUGIN_DEGRADED),
  STATE_NOT_STORED("the state cannot be stored", Reason.PLUGIN_DEGRADED),
  LABELS_UNKNOWN(
      "the Node's labels are not known, so files with a nodeSelector are not served",
      Reason.PLUGIN_DEGRADED),
  HANDOVER_STALLED("the handover between two pods has not finished", Reason.ROLLOUT_STALLED),
  WITHDRAWN_IN_USE(
      "pods hold a resource that the config or a label has withdrawn", Reason.RESOURCE_WITHDRAWN),
  STALE_ALLOCATION(
      "containers are blocked from starting again, because their devices have changed",
      Reason.STALE_ALLOCATION),
  HELD_TWICE("two pods hold the same device", Reason.DEVICE_HELD_TWICE),
  CHECKPOINT_UNREADABLE("it is not known which pods hold which devices", Reason.PLUGIN_DEGRADED),
  PINNING_FAILED("containers may not be pinned to their CPUs", Reason.PLUGIN_DEGRADED);

  private final String description;
  private final @Nullable Reason reason;

  Symptom(String description) {
    this(description, null);
  }

  Symptom(String description, @Nullable Reason reason) {
    this.description = description;
    this.reason = reason;
  }

  public String description() {
    return description;
  }

  /** The description, followed by the detail if there is one. */
  String describe(String detail) {
    return detail.isEmpty() ? description : description + ": " + detail;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** False for states of waiting, on which only {@link ServingRule} alerts if they last. */
  public boolean isFault() {
    return reason != null;
  }

  public Reason reason() {
    return Objects.requireNonNullElse(reason, Reason.RESOURCE_LOST);
  }
}
