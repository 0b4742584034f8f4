package dev.holdfast.watchdog.status;

import dev.holdfast.common.process.Launch;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.observe.PluginView;
import java.util.List;

/**
 * The metrics of both processes. Their names are a public contract, and an unknown value has no
 * sample.
 */
public final class Metrics {
  private static final String VERSION = Launch.version();

  private final Exposition out = new Exposition();

  private Metrics() {}

  public static String render(StatusStore board) {
    Metrics metrics = new Metrics();
    metrics.out.family(
        "holdfast_build_info", "gauge", "Always 1; the label is the watchdog's version.");
    metrics.out.sample(1, "version", VERSION);
    board
        .latest()
        .ifPresent(situation -> {
          metrics.node(situation);
          metrics.resources(situation.verdict().findings());
          metrics.plugin(situation);
        });
    metrics.repairs(board.totals());
    return metrics.out.toString();
  }

  private void node(NodeStatus situation) {
    out.family(
        "holdfast_kubelet_up", "gauge", "Whether the kubelet listens on its device-plugin socket.");
    out.sample(situation.seen().kubelet().state() == SocketState.LISTENING);
    out.family("holdfast_api_server_up", "gauge", "Whether the watchdog can see its Node.");
    out.sample(situation.apiTrouble().isEmpty());
    out.family(
        "holdfast_paused", "gauge", "Whether the Node's annotation has paused the watchdog.");
    out.sample(situation.isPaused());
    out.family(
        "holdfast_restart_budget_remaining",
        "gauge",
        "Restarts that the watchdog may still make this hour.");
    out.sample(situation.budgetLeft());
    out.family(
        "holdfast_events_waiting", "gauge", "Events that have not reached the API server yet.");
    out.sample(situation.eventsWaiting());
    out.family(
        "holdfast_node_fault",
        "gauge",
        "1 while a fault of no single resource is confirmed and not over; reason is the event's.");
    situation
        .verdict()
        .nodeAlerts()
        .forEach(alert ->
            out.sample(
                1,
                "diagnosis",
                alert.symptom().label(),
                "reason",
                alert.symptom().reason().text()));
  }

  private void resources(List<ResourceDiagnosis> findings) {
    out.family(
        "holdfast_resource_devices",
        "gauge",
        "Healthy devices, as expected, as sent by the plugin, as listed by the kubelet and as shown"
            + " by the Node.");
    for (ResourceDiagnosis finding : findings) {
      finding
          .counts()
          .byView()
          .forEach((view, count) ->
              count.ifPresent(
                  known -> out.sample(known, "resource", finding.resource(), "view", view)));
    }
    out.family(
        "holdfast_resource_fault",
        "gauge",
        "1 while a fault is confirmed and not over; reason is the event's.");
    for (ResourceDiagnosis finding : findings) {
      finding
          .alerts()
          .forEach(alert ->
              out.sample(
                  1,
                  "resource",
                  finding.resource(),
                  "diagnosis",
                  alert.label(),
                  "reason",
                  alert.reason().text()));
    }
  }

  private void plugin(NodeStatus situation) {
    if (situation.seen().plugin() instanceof PluginView.Foreign) {
      return;
    }
    List<ResourceStatus> resources =
        situation.seen().status().map(PluginStatus::getResourcesList).orElse(List.of());
    out.family(
        "holdfast_plugin_up",
        "gauge",
        "Whether the plugin answers on the path that Allocate takes.");
    out.sample(situation.seen().status().isPresent());
    out.family(
        "holdfast_resource_streaming", "gauge", "Whether the plugin has a stream to the kubelet.");
    resources.forEach(
        resource -> out.sample(resource.getStreaming(), "resource", resource.getName()));
    out.family("holdfast_resource_adapters", "gauge", "Working adapters behind a shared pool.");
    resources.stream()
        .filter(ResourceStatus::hasAdapters)
        .forEach(resource -> out.sample(resource.getAdapters(), "resource", resource.getName()));
    out.family("holdfast_allocations_total", "counter", "Allocate calls that were answered.");
    resources.forEach(
        resource -> out.sample(resource.getAllocations(), "resource", resource.getName()));
    out.family(
        "holdfast_allocation_errors_total",
        "counter",
        "Allocate calls that failed, each with its pod.");
    resources.forEach(
        resource -> out.sample(resource.getAllocationErrors(), "resource", resource.getName()));
    out.family(
        "holdfast_config_errors", "gauge", "Errors in the present version of a config file.");
    situation
        .configFiles()
        .forEach(file -> out.sample(file.getErrorsCount(), "file", file.getName()));
    out.family(
        "holdfast_config_serving_last_good",
        "gauge",
        "Whether an earlier version of a config file is serving.");
    situation
        .configFiles()
        .forEach(file -> out.sample(file.getServingLastGood(), "file", file.getName()));
  }

  private void repairs(StatusStore.Totals totals) {
    out.family(
        "holdfast_repairs_total",
        "counter",
        "Repairs by the plugin and the watchdog, counted when their outcome is known.");
    totals
        .repairs()
        .forEach((kind, count) ->
            out.sample(
                count, "cause", kind.cause(), "action", kind.action(), "outcome", kind.outcome()));
    out.family(
        "holdfast_recovery_duration_seconds",
        "histogram",
        "From the first sight of a fault until a repair had cured it.");
    for (int i = 0; i < totals.recoveries().size(); i++) {
      out.suffixed(
          "_bucket",
          totals.recoveries().get(i),
          "le",
          i < StatusStore.RECOVERY_BUCKETS.size()
              ? StatusStore.RECOVERY_BUCKETS.get(i).toString()
              : "+Inf");
    }
    out.suffixed("_sum", totals.recoverySeconds());
    out.suffixed("_count", totals.recoveries().getLast());
  }
}
