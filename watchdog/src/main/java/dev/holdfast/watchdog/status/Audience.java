package dev.holdfast.watchdog.status;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.PodRef;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Who reads a status, which decides how much it may say. */
enum Audience {
  /** Someone who may exec into the pod. */
  OPERATOR,
  /** Anyone who can reach the HTTP port. They get no workload's name and no value from a config. */
  ANYONE;

  private static final String IN_THE_POD = "holdfast-watchdog status, in the pod";

  String describe(Symptom symptom, Detail detail) {
    return symptom.describe(this == OPERATOR ? detail.full() : detail.forAnyone());
  }

  List<String> errors(ConfigFileStatus file) {
    return this == OPERATOR
        ? file.getErrorsList()
        : file.getErrorLocationsList().stream()
            .map(where -> where + ": has an error, which the Node's ConfigRejected event quotes")
            .toList();
  }

  List<String> warnings(PluginStatus plugin) {
    if (this == OPERATOR) {
      return Stream.concat(
              plugin.getWarningsList().stream(),
              waiting(plugin).map(resource -> resource.getName() + ": " + resource.getShortfall()))
          .toList();
    }
    Stream<String> count =
        Stream.of(
                "the plugin has "
                    + Text.count(plugin.getWarningsCount(), "warning")
                    + ", shown by "
                    + IN_THE_POD)
            .filter(_ -> plugin.getWarningsCount() > 0);
    return Stream.concat(
            count,
            waiting(plugin)
                .map(resource ->
                    resource.getName()
                        + " waits for "
                        + Text.count(resource.getPending(), "device")
                        + "; the cause is shown by "
                        + IN_THE_POD))
        .toList();
  }

  /** Empty for a reader who may not know them. */
  Optional<List<String>> pods(FailedDevice device) {
    return Optional.of(device.pods().stream().map(PodRef::name).toList())
        .filter(_ -> this == OPERATOR);
  }

  String whyNoPods() {
    return this == OPERATOR
        ? "unknown: the kubelet's pod-resources socket does not answer"
        : "shown by " + IN_THE_POD;
  }

  private static Stream<ResourceStatus> waiting(PluginStatus plugin) {
    return plugin.getResourcesList().stream().filter(resource -> resource.getPending() > 0);
  }
}
