package dev.holdfast.watchdog.reboot;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.Observation;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Warns when the kubelet has started while Holdfast was not running, as at each reboot. The kubelet
 * admits its pods at once, and those whose devices no plugin has listed fail for good.
 */
public final class LateStart {
  private final Storage file;
  private final Supplier<Optional<String>> kubeletRun;
  private final Map<String, Cover> covers = new HashMap<>();
  private String knownRun;
  private List<String> inUse;
  private boolean checked;

  /** {@code kubeletRun} returns a value that changes each time the kubelet starts. */
  public LateStart(Storage file, Supplier<Optional<String>> kubeletRun) {
    this.file = file;
    this.kubeletRun = kubeletRun;
    JsonValue stored = file.read();
    knownRun = stored.get("kubelet").text();
    inUse = stored.get("held").textItems();
  }

  /**
   * Stores the kubelet's run and the resources in use. Only the first check can warn, and not of
   * those that holdfast-boot has covered.
   */
  public Optional<Notice> update(Observation observed, Function<String, Cover> cover) {
    if (!checked) {
      // A reboot counts as covered only until it is reported, which can be before the first check.
      inUse.forEach(name ->
          covers.merge(name, cover.apply(name), BinaryOperator.minBy(Comparator.naturalOrder())));
    }
    List<ResourceStatus> resources =
        observed.hasRole(Role.ROLE_OWNER) ? observed.sent() : List.of();
    Optional<ResourceStatus> streaming =
        resources.stream().filter(ResourceStatus::getStreaming).findFirst();
    Optional<String> run = kubeletRun.get();
    if (streaming.isEmpty() || run.isEmpty()) {
      return Optional.empty();
    }
    List<String> exposed =
        inUse.stream().filter(name -> covers.get(name) != Cover.COVERED).toList();
    boolean late =
        !checked
            && !exposed.isEmpty()
            && !run.get().equals(knownRun)
            && streaming.get().getCause() == Cause.CAUSE_START;
    Optional<Notice> notice = late ? Optional.of(warning(exposed)) : Optional.empty();
    checked = true;
    List<String> inUseNow =
        resources.stream()
            .filter(resource -> mayBeInUse(resource, observed))
            .map(ResourceStatus::getName)
            .toList();
    if (!run.get().equals(knownRun) || !inUseNow.equals(inUse)) {
      knownRun = run.get();
      inUse = inUseNow;
      file.write(Json.object().with("kubelet", knownRun).with("held", inUse));
    }
    return notice;
  }

  private Notice warning(List<String> resources) {
    return new Notice(
        Symptom.STARTED_LATE,
        "The kubelet started before the plugin did, as it does after a reboot. Pods that held "
            + Text.some(resources, 8)
            + " may have failed with UnexpectedAdmissionError; delete those that no controller"
            + " replaces. "
            + advice());
  }

  private String advice() {
    if (covers.containsValue(Cover.MISSED)) {
      return "holdfast-boot is on, but did not list their devices; look for a BootIncomplete event,"
          + " or run journalctl -b -u holdfast-boot on the node.";
    }
    return covers.containsValue(Cover.NEW)
        ? "holdfast-boot has been installed since, and covers the next reboot."
        : "holdfast-boot prevents this; see docs/reboots.md.";
  }

  /** Without the kubelet's list of pods, whatever has been allocated may still be in use. */
  private boolean mayBeInUse(ResourceStatus resource, Observation observed) {
    return observed.kubelet().pods().isPresent()
        ? !observed.kubelet().podsUsing(resource.getName()).isEmpty()
        : resource.getAllocations() > 0 || inUse.contains(resource.getName());
  }
}
