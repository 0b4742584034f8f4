package dev.holdfast.watchdog.status;

import dev.holdfast.common.process.Launch;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Alarm;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.observe.Observation;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * Writes the metrics of both processes in Prometheus's text format. Their names are a public
 * contract, and an unknown value has no sample. A client library would cost more memory than this
 * whole package.
 */
final class Metrics {
  private static final String VERSION = Launch.version();
  private static final int MAX_CAUSE = 400;
  // A port can take hundreds of VFs with it, and each would be a series.
  private static final int MAX_DEVICES = 64;

  private final StringBuilder text = new StringBuilder();

  /** The metric whose samples are being written. */
  private String name = "";

  private Metrics() {}

  static String render(NodeStatus status, StatusStore.Totals totals) {
    Metrics metrics = new Metrics();
    metrics.gauge("holdfast_build_info", "Always 1; the label is the watchdog's version.");
    metrics.sample(1, label("version", VERSION));
    metrics.node(status);
    metrics.resources(status);
    metrics.failedDevices(status);
    metrics.causes(status);
    metrics.reconnects(status);
    if (!status.observed().isWatchdogOnly()) {
      metrics.plugin(status);
    }
    metrics.repairs(totals);
    return metrics.text.toString();
  }

  private void node(NodeStatus status) {
    gauge("holdfast_kubelet_up", "Whether the kubelet listens on its device-plugin socket.");
    sample(status.observed().kubelet().state() == SocketState.LISTENING);
    gauge("holdfast_api_server_up", "Whether the watchdog can see its Node.");
    sample(status.seesNode());
    gauge("holdfast_paused", "Whether the Node's annotation has paused the watchdog.");
    sample(status.alarms().isPaused());
    gauge(
        "holdfast_restart_budget_remaining",
        "Restarts that the watchdog may still make this hour.");
    sample(status.budgetLeft());
    gauge("holdfast_events_waiting", "Events that have not reached the API server yet.");
    sample(status.eventsWaiting());
    gauge(
        "holdfast_node_fault",
        "1 while a fault of no single resource is confirmed and not over; reason is the event's.");
    alarms(status, /* ofResources= */ false).forEach(alarm -> sample(1, labels(alarm)));
  }

  private void resources(NodeStatus status) {
    gauge(
        "holdfast_resource_devices",
        "Healthy devices, as expected, as sent by the plugin, as listed by the kubelet and as shown"
            + " by the Node.");
    for (ResourceDiagnosis resource : status.resources()) {
      String which = label("resource", resource.name());
      for (Map.Entry<String, OptionalInt> view : resource.counts().byView().entrySet()) {
        view.getValue().ifPresent(count -> sample(count, which, label("view", view.getKey())));
      }
    }
    gauge(
        "holdfast_resource_fault",
        "1 while a fault is confirmed and not over; reason is the event's.");
    alarms(status, /* ofResources= */ true).forEach(alarm -> sample(1, labels(alarm)));
  }

  private void failedDevices(NodeStatus status) {
    gauge("holdfast_device_fault", "1 for each piece of hardware that an open alarm is about.");
    for (ResourceDiagnosis resource : status.resources()) {
      status.failedDevices(resource.name()).stream()
          .limit(MAX_DEVICES)
          .forEach(device ->
              sample(
                  1,
                  label("resource", resource.name()),
                  label("device", device.name()),
                  label("interface", device.interfaceName()),
                  label("state", device.state().label())));
    }
  }

  /** Two checks of a resource can have the same symptom, and a series may appear only once. */
  private static Collection<Alarm> alarms(NodeStatus status, boolean ofResources) {
    Map<String, Alarm> byLabels = new LinkedHashMap<>();
    status.alarms().open().stream()
        .filter(alarm -> alarm.subject().isResource() == ofResources)
        .forEach(alarm -> byLabels.putIfAbsent(labels(alarm), alarm));
    return byLabels.values();
  }

  /**
   * The causes have a metric of their own. As a label of the fault's metric, a cause that changes
   * would restart the "for" of a Prometheus alert.
   */
  private void causes(NodeStatus status) {
    gauge(
        "holdfast_fault_info",
        "Always 1; the cause of each open fault and rejected file, in words.");
    Stream.of(false, true)
        .flatMap(ofResources -> alarms(status, ofResources).stream())
        .forEach(alarm ->
            sample(
                1,
                labels(alarm),
                cause(Audience.ANYONE.describe(alarm.symptom(), alarm.detail()))));
    for (ConfigFileStatus file : status.observed().configFiles()) {
      Audience.ANYONE.errors(file).stream()
          .limit(1)
          .forEach(error -> sample(1, label("file", file.getName()), cause(error)));
    }
  }

  private static String cause(String text) {
    return label("cause", Text.shorten(Text.oneLine(text), MAX_CAUSE));
  }

  private void reconnects(NodeStatus status) {
    gauge(
        "holdfast_resource_reconnected",
        "1 from a reconnect until the plugin restarts; meanwhile it may miss a health change.");
    status
        .reconnectable()
        .forEach(name -> sample(status.isReconnected(name), label("resource", name)));
  }

  private void plugin(NodeStatus status) {
    Observation observed = status.observed();
    List<ResourceStatus> resources = observed.sent();
    List<ConfigFileStatus> files = observed.configFiles();
    gauge("holdfast_plugin_up", "Whether the plugin answers on the path that Allocate takes.");
    sample(observed.status().isPresent());
    gauge(
        "holdfast_cpu_pinning_up",
        "Whether the runtime asks the plugin for each new container's CPUs.");
    observed
        .status()
        .filter(PluginStatus::hasPinning)
        .ifPresent(plugin -> sample(plugin.getPinning().getConnected()));
    gauge("holdfast_resource_streaming", "Whether the plugin has a stream to the kubelet.");
    resources.forEach(each -> sample(each.getStreaming(), label("resource", each.getName())));
    gauge("holdfast_resource_adapters", "Working adapters behind a shared pool.");
    resources.stream()
        .filter(ResourceStatus::hasAdapters)
        .forEach(each -> sample(each.getAdapters(), label("resource", each.getName())));
    counter("holdfast_allocations_total", "Allocate calls that were answered.");
    resources.forEach(each -> sample(each.getAllocations(), label("resource", each.getName())));
    counter("holdfast_allocation_errors_total", "Allocate calls that failed, each with its pod.");
    resources.forEach(
        each -> sample(each.getAllocationErrors(), label("resource", each.getName())));
    gauge(
        "holdfast_config_file_info",
        "Always 1; the version of each config file that this node serves from.");
    status
        .servedFiles()
        .forEach(
            file -> sample(1, label("file", file.getName()), label("sha256", file.getSha256())));
    gauge("holdfast_config_errors", "Errors in the present version of a config file.");
    files.forEach(file -> sample(file.getErrorsCount(), label("file", file.getName())));
    gauge(
        "holdfast_config_serving_last_good",
        "Whether an earlier version of a config file is serving.");
    files.forEach(file -> sample(file.getServingLastGood(), label("file", file.getName())));
  }

  private void repairs(StatusStore.Totals totals) {
    counter(
        "holdfast_repairs_total",
        "Repairs by the plugin and the watchdog, counted when their outcome is known.");
    totals.repairs().forEach((series, count) -> sample(count, labels(series)));
    String histogram = "holdfast_recovery_duration_seconds";
    begin(histogram, "histogram", "From the first sight of a fault until a repair had cured it.");
    for (Map.Entry<Double, Long> bucket : totals.recoveries().entrySet()) {
      String bound = bucket.getKey().isInfinite() ? "+Inf" : bucket.getKey().toString();
      line(histogram + "_bucket", bucket.getValue(), label("le", bound));
    }
    line(histogram + "_sum", totals.recoverySeconds());
    line(histogram + "_count", totals.recoveries().lastEntry().getValue());
  }

  private void gauge(String metric, String help) {
    begin(metric, "gauge", help);
  }

  private void counter(String metric, String help) {
    begin(metric, "counter", help);
  }

  private void begin(String metric, String type, String help) {
    name = metric;
    text.append("# HELP " + metric + " " + help + "\n# TYPE " + metric + " " + type + "\n");
  }

  private void sample(boolean value, String... labels) {
    line(name, value ? 1 : 0, labels);
  }

  private void sample(long value, String... labels) {
    line(name, value, labels);
  }

  private void line(String series, Number value, String... labels) {
    String braces = labels.length == 0 ? "" : "{" + String.join(",", labels) + "}";
    text.append(series + braces + " " + value + "\n");
  }

  private static String labels(Repair.Labels of) {
    return String.join(
        ",",
        label("cause", of.cause()),
        label("action", of.action()),
        label("outcome", of.outcome()));
  }

  private static String labels(Alarm alarm) {
    Symptom symptom = alarm.symptom();
    String resource =
        alarm.subject().isResource() ? label("resource", alarm.subject().name()) + "," : "";
    return resource
        + label("diagnosis", symptom.label())
        + ","
        + label("reason", symptom.reason().text());
  }

  private static String label(String key, String value) {
    return key
        + "=\""
        + value.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
        + '"';
  }
}
