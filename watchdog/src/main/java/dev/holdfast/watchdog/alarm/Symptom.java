package dev.holdfast.watchdog.alarm;

import static dev.holdfast.watchdog.alarm.Repair.Kind.DELETE_POD;
import static dev.holdfast.watchdog.alarm.Repair.Kind.EXIT;
import static dev.holdfast.watchdog.alarm.Repair.Kind.KILL;
import static dev.holdfast.watchdog.alarm.Repair.Kind.RECONNECT;
import static dev.holdfast.watchdog.alarm.Repair.Kind.REREGISTER;

import dev.holdfast.watchdog.observe.NodeView;
import java.util.List;
import java.util.Locale;

/**
 * The engine's table. A row has a symptom's description, its event, how long it may last before it
 * raises an alarm, and its repairs in the order in which they are tried.
 *
 * <p>The names, in lower case, are a public contract: they appear in metrics, in {@code status} and
 * in alarms.json.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum Symptom {
  // States of waiting. They raise no alarm.
  HEALTHY("the known counts agree"),
  CATCHING_UP("the Node has yet to show the last change"),
  STARTING("waiting for the first devices or links"),
  LISTING("the list is going out in steps, or the plugin is timing the kubelet"),
  PAUSED("the Node's annotation " + NodeView.PAUSE_ANNOTATION + " has paused the watchdog"),
  HANDOVER("another Holdfast pod serves this node"),

  // The plugin's process.
  PLUGIN_DOWN("the plugin is not running", Reason.PLUGIN_DOWN, Grace.NODE, KILL, DELETE_POD),
  PLUGIN_FROZEN("the plugin is frozen", Reason.PLUGIN_DOWN, Grace.FROZEN, KILL, DELETE_POD),
  PLUGIN_STARVED("the plugin gets too little CPU to answer", Reason.PLUGIN_DEGRADED, Grace.NODE),
  PLUGIN_CRASHING("the plugin keeps crashing", Reason.PLUGIN_DOWN, Grace.NONE),
  FOLDER_DELETED(
      "the kubelet's directory was deleted on the host, and the container still has the old one"
          + " mounted",
      Reason.RESOURCE_LOST,
      Grace.NONE,
      EXIT),
  PERMISSION_DENIED("a socket may not be used", Reason.RESOURCE_LOST, Grace.SECOND_LOOK),

  // The way from a plugin to the kubelet and the Node.
  NO_STREAM(
      "the plugin has no stream to the kubelet",
      Reason.RESOURCE_LOST,
      Grace.REGISTRATION,
      REREGISTER,
      EXIT),
  DISPLACED(
      "the kubelet does not list what the plugin sent, most likely because another process"
          + " registered the name",
      Reason.RESOURCE_LOST,
      Grace.SECOND_LOOK,
      REREGISTER,
      EXIT,
      RECONNECT,
      DELETE_POD),
  // A restart can fail pods, so the Node's count alone, which may be stale, never justifies one.
  PROBABLY_DISPLACED(
      "the Node does not show what the plugin sent, and the kubelet cannot be asked",
      Reason.RESOURCE_LOST,
      Grace.NODE,
      REREGISTER),
  CONTESTED(
      "another plugin is serving the same name", Reason.RESOURCE_CONTESTED, Grace.SECOND_LOOK),
  ALLOCATE_FAILING(
      "pods that ask for it fail, because Allocate does",
      Reason.ALLOCATE_FAILING,
      Grace.SECOND_LOOK),
  NODE_STALE(
      "the kubelet has the devices, but the Node's status does not show them",
      Reason.NODE_STATUS_STALE,
      Grace.NODE),
  DISCONNECTED(
      "the kubelet has lost its stream to the plugin",
      Reason.RESOURCE_LOST,
      Grace.NODE,
      RECONNECT,
      DELETE_POD),
  UNREGISTERED(
      "no plugin has registered it with the kubelet",
      Reason.RESOURCE_LOST,
      Grace.NODE,
      RECONNECT,
      DELETE_POD),
  SLICES_MISSING(
      "the DRA driver has not published its devices", Reason.RESOURCE_LOST, Grace.DRA, DELETE_POD),
  DRIVER_DOWN("the DRA driver does not answer", Reason.PLUGIN_DOWN, Grace.NODE, DELETE_POD),
  DEVICES_MISSING(
      "the number of healthy devices or adapters is not the expected one",
      Reason.DEVICES_MISSING,
      Grace.SETTLE,
      DELETE_POD),
  LINK_DOWN("a port has no link", Reason.DEVICES_MISSING, Grace.RECONFIGURATION),
  LINK_FLAPPING("a port's link is not steady", Reason.DEVICES_MISSING, Grace.SETTLE),

  // Why a resource is not seen to work, when no other rule has an alarm for it.
  KUBELET_DOWN("the kubelet does not answer", Reason.RESOURCE_LOST, Grace.NODE),
  UNVERIFIED(
      "neither the kubelet's count nor the Node's can be seen", Reason.RESOURCE_LOST, Grace.NODE),
  UNPROVEN("the kubelet has not kept the expected devices", Reason.RESOURCE_LOST, Grace.NODE),

  // Faults of the node that the counts do not show.
  SCAN_STALLED(
      "the scan of the devices has stalled, so their health is not known",
      Reason.PLUGIN_DEGRADED,
      Grace.NODE),
  HOST_MOUNT_MISSING("a mount of the host is missing", Reason.PLUGIN_DEGRADED, Grace.RETRY),
  LABELS_UNKNOWN(
      "the Node's labels are not known, so files with a nodeSelector are not served",
      Reason.PLUGIN_DEGRADED,
      Grace.NODE),
  HANDOVER_STALLED(
      "the handover between two pods has not finished", Reason.ROLLOUT_STALLED, Grace.ROLLOUT),
  WITHDRAWN_IN_USE(
      "pods hold a resource that the config or a label has withdrawn",
      Reason.RESOURCE_WITHDRAWN,
      Grace.RETRY),
  STALE_ALLOCATION(
      "containers whose devices have changed are blocked from starting again",
      Reason.STALE_ALLOCATION,
      Grace.RETRY),
  HELD_TWICE("two pods hold the same device", Reason.DEVICE_HELD_TWICE, Grace.RETRY),
  CHECKPOINT_UNREADABLE(
      "it is not known which pods hold which devices", Reason.PLUGIN_DEGRADED, Grace.NODE),
  SLOW_KUBELET(
      "a restarted kubelet would take long to list the devices",
      Reason.PLUGIN_DEGRADED,
      Grace.NODE),
  PINNING_FAILED("containers may not be pinned to their CPUs", Reason.PLUGIN_DEGRADED, Grace.NODE),

  // Safeguards that are on and cannot work.
  STATE_NOT_STORED("the state cannot be stored", Reason.PLUGIN_DEGRADED, Grace.RETRY),
  EVENTS_REFUSED("the watchdog may not write events", Reason.PLUGIN_DEGRADED, Grace.NODE),
  POD_EVENTS_REFUSED(
      "the watchdog may not write events on pods", Reason.PLUGIN_DEGRADED, Grace.NODE),
  NODE_READ_REFUSED("the watchdog may not read its Node", Reason.PLUGIN_DEGRADED, Grace.NODE),
  NODE_WRITE_REFUSED(
      "the watchdog cannot write the Node's status", Reason.PLUGIN_DEGRADED, Grace.NODE),
  POD_RESOURCES_MISSING(
      "the kubelet cannot be asked which devices it has", Reason.PLUGIN_DEGRADED, Grace.NODE),

  BOOT_INSTALL_FAILED(
      "the installer of holdfast-boot reports a problem", Reason.BOOT_INCOMPLETE, Grace.NONE),

  // Notices. Each is one event, and no alarm stays open.
  REREGISTERED("a resource was registered again", Reason.REREGISTERED),
  CONFIG_APPLIED("a config file has changed", Reason.CONFIG_APPLIED),
  CONFIG_REJECTED("a config file has errors", Reason.CONFIG_REJECTED),
  TAKEOVER_REFUSED("a new pod cannot take over", Reason.ROLLOUT_STALLED),
  STARTED_LATE("the kubelet started before the plugin", Reason.PLUGIN_STARTED_LATE),
  PINNED_LATE("containers were pinned after their start", Reason.PINNED_LATE),
  PODS_KEPT("holdfast-boot kept pods through a reboot", Reason.PODS_KEPT),
  BOOT_INCOMPLETE("holdfast-boot has not done its work", Reason.BOOT_INCOMPLETE);

  /** What comes of a symptom. Whether its event is a Warning is up to the {@link Reason}. */
  enum Severity {
    NONE,
    NOTICE,
    ALARM
  }

  private final String description;
  private final Severity severity;
  private final Reason reason;
  private final Grace grace;
  private final List<Repair.Kind> repairs;

  Symptom(String description) {
    this(description, Severity.NONE, Reason.RESOURCE_LOST, Grace.NONE, List.of());
  }

  Symptom(String description, Reason reason) {
    this(description, Severity.NOTICE, reason, Grace.NONE, List.of());
  }

  Symptom(String description, Reason reason, Grace grace, Repair.Kind... repairs) {
    this(description, Severity.ALARM, reason, grace, List.of(repairs));
  }

  Symptom(
      String description,
      Severity severity,
      Reason reason,
      Grace grace,
      List<Repair.Kind> repairs) {
    this.description = description;
    this.severity = severity;
    this.reason = reason;
    this.grace = grace;
    this.repairs = repairs;
  }

  public String description() {
    return description;
  }

  /** The description, followed by the detail if there is one. */
  public String describe(String detail) {
    return detail.isEmpty() ? description : description + ": " + detail;
  }

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  Severity severity() {
    return severity;
  }

  /** A rule that reports a symptom in another way than its row says has a fault of its own. */
  void checkIs(Severity expected) {
    if (severity != expected) {
      throw new IllegalArgumentException(
          this + " has the severity " + severity + ", not " + expected);
    }
  }

  public Reason reason() {
    return reason;
  }

  Grace grace() {
    return grace;
  }

  List<Repair.Kind> repairs() {
    return repairs;
  }
}
