package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.CpuLoad;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Finds the smallest CPU request with which a busy node loses no pod at a kubelet restart. */
record CpuRequests(Lab lab, Results results) {
  private static final List<Integer> MILLICORES = List.of(100, 250, 500);
  private static final int RESTARTS = 20;

  void run() {
    for (int request : MILLICORES) {
      lab.reset();
      Helm helm = Helm.withChartOf(lab, Lab.build());
      helm.install(
          "holdfast", Holdfast.rdma98(), "--set plugin.resources.requests.cpu=" + request + "m");
      new Holdfast(lab).awaitRollout();
      measure(request);
      helm.run("uninstall holdfast");
    }
    lab.reset();
  }

  private void measure(int request) {
    Holdfast holdfast = new Holdfast(lab);
    Kubelet kubelet = new Kubelet(lab);
    Pods pods = new Pods(lab);
    List<Double> millis = new ArrayList<>();
    int lost = 0;
    holdfast.imitateCpuRequests();
    try (CpuLoad _ = new CpuLoad(Runtime.getRuntime().availableProcessors())) {
      String running = "";
      for (int i = 0; i < RESTARTS; i++) {
        // A pod whose finished init container had a device dies if the list comes late.
        running =
            running.isEmpty()
                ? pods.awaitRunning(pods.create(Map.of(Holdfast.RDMA_A, 1), true))
                : running;
        millis.add(
            Series.millis(
                kubelet.timeToList(Holdfast.RDMA_98.keySet(), kubelet.restart(i % 2 == 1))));
        // A pod that starts shows that the kubelet has admitted the older ones again.
        pods.proveStarts(Map.of());
        if (!pods.isUndisturbed(running)) {
          lost++;
          pods.delete(running);
          running = "";
        }
      }
    }
    Series series = new Series(millis);
    results.row(
        RESTARTS + " kubelet restarts with every CPU busy, and a request of " + request + "m",
        "%d pods lost; listed after %.0f ms, at worst %.0f; %d restarts of the plugin; warnings: %s"
            .formatted(
                lost,
                series.median(),
                series.max(),
                holdfast.restarts("plugin"),
                new Events(lab).warnings().stream().map(Events.Event::message).limit(2).toList()));
  }
}
