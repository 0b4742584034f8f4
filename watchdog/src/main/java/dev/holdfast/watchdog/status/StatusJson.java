package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.text.Json;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.diagnose.Counts;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.hardware.FailedDevice;
import dev.holdfast.watchdog.observe.Observation;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;

/** The status for scripts. Its keys are a public contract, and an unknown value is null. */
final class StatusJson {
  private StatusJson() {}

  static String render(StatusPage page) {
    NodeStatus status = page.status();
    Observation observed = status.observed();
    return Json.pretty(
        Json.object()
            .with("well", page.isHealthy())
            .with("problems", page.problems())
            .with("warnings", page.warnings())
            .with("role", observed.status().map(StatusJson::role))
            .with("apiServerUp", status.seesNode())
            .with("paused", status.alarms().isPaused())
            .with("restartBudgetLeft", status.budgetLeft())
            .with(
                "resources", status.resources().stream().map(each -> resource(page, each)).toList())
            .with(
                "configFiles",
                observed.configFiles().stream().map(each -> file(page, each)).toList())
            .with("repairs", page.repairs().stream().map(StatusJson::repair).toList())
            .with("holders", page.pods().map(all -> all.stream().map(StatusJson::pod).toList())));
  }

  private static String role(PluginStatus plugin) {
    return plugin.getRole().name().replace("ROLE_", "").toLowerCase(Locale.ROOT);
  }

  private static Json.Builder resource(StatusPage page, ResourceDiagnosis resource) {
    Json.Builder json = Json.object().with("name", resource.name());
    Counts counts = resource.counts();
    counts.byView().forEach((view, count) -> json.with(view, count.stream().boxed().findFirst()));
    return json.with("diagnosis", resource.symptom().label())
        .with("message", page.audience().describe(resource.symptom(), resource.detail()))
        .with("reconnected", page.status().isReconnected(resource.name()))
        .with("whyEmpty", page.whyEmpty(resource))
        .with(
            "failedDevices",
            page.status().failedDevices(resource.name()).stream()
                .map(each -> device(page, each))
                .toList());
  }

  private static Json.Builder device(StatusPage page, FailedDevice device) {
    return Json.object()
        .with("device", device.name())
        .with("interface", Optional.of(device.interfaceName()).filter(name -> !name.isEmpty()))
        .with("state", device.state().label())
        .with("pods", page.audience().pods(device));
  }

  private static Json.Builder file(StatusPage page, ConfigFileStatus file) {
    return Json.object()
        .with("name", file.getName())
        .with("sha256", Optional.of(file.getSha256()).filter(hash -> !hash.isEmpty()))
        .with("resources", file.getResourcesList())
        .with("errors", page.audience().errors(file))
        .with("servingLastGood", file.getServingLastGood());
  }

  private static Json.Builder repair(Repair repair) {
    return Json.object()
        .with("time", repair.at().truncatedTo(ChronoUnit.MILLIS))
        .with("resource", repair.resource())
        .with("cause", repair.cause())
        .with("action", repair.action())
        .with("outcome", repair.outcome())
        .with("millis", repair.took().map(Duration::toMillis));
  }

  private static Json.Builder pod(PodDevices devices) {
    return Json.object()
        .with("resource", devices.resource())
        .with("pod", devices.pod())
        .with("container", devices.container())
        .with("ids", devices.ids());
  }
}
