package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.PlainPluginPod;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** How long the watchdog alone, with its defaults, takes to bring another vendor's plugin back. */
record Reconnects(Lab lab, Results results) {
  private static final String GPU = "vendor.example/gpu";
  private static final String NIC = "vendor.example/nic";
  private static final int REPEATS = 5;

  void run() {
    Holdfast holdfast = new Holdfast(lab);
    Faults faults = new Faults(lab);
    PlainPluginPod vendor = new PlainPluginPod(lab);
    Helm helm = Helm.withChartOf(lab, Lab.build());
    lab.reset();
    vendor.deploy("gpu", "once", GPU + "=8");
    vendor.deploy("nic", "registry", NIC + "=8");
    helm.install(
        "guard",
        Map.of(),
        "--set mode=watchdog-only --set watchdog.reconnect={%s=plain-gpu.sock,%s=registry}"
            .formatted(GPU, NIC));
    holdfast.awaitRollout();
    measure("stream cut", resource -> faults.cutStreams(vendor.process(resource)));
    measure("displaced", faults::displaceUnseen);
    helm.run("uninstall guard");
    lab.reset();
  }

  private void measure(String fault, Function<String, Instant> inject) {
    Kubelet kubelet = new Kubelet(lab);
    Holdfast holdfast = new Holdfast(lab);
    List<Double> millis = new ArrayList<>();
    for (int i = 0; i < 2 * REPEATS; i++) {
      String resource = i % 2 == 0 ? GPU : NIC;
      kubelet.awaitCounts(Map.of(GPU, 8, NIC, 8));
      // The status command makes the watchdog look, so the fault waits for a whole poll interval.
      Wait.until("no alert", Duration.ofSeconds(1), () -> holdfast.status().status() == 0);
      Instant injected = inject.apply(resource);
      Wait.until("the loss", Duration.ofMillis(20), () -> kubelet.count(resource) == 0);
      kubelet.awaitCounts(Map.of(resource, 8));
      millis.add(Series.millis(Duration.between(injected, Instant.now())));
    }
    Series series = new Series(millis);
    results.keep("Another vendor's plugin, " + fault, series);
    results.row(
        "Another vendor's plugin, %s, to listed, worst of %d".formatted(fault, millis.size()),
        "%.1f s".formatted(series.max() / 1000),
        "7 s",
        series.max() < 7000);
  }
}
