package dev.holdfast.e2e.bench;

import dev.holdfast.common.text.Json;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Usage;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A real sriov-network-device-plugin with four pools of 16 VFs. Its program must be linked
 * statically, because its container has no C library.
 */
record SriovPlugin(Lab lab) implements AutoCloseable {
  static final String PREFIX = "intel.com";
  private static final String PROGRAM = "/peer/sriovdp";
  private static final int POOLS = 4;
  private static final int VFS = 16;
  private static final int BUS = 0x60;
  private static final String PORT = FakeHost.address(BUS, 0);

  static SriovPlugin deploy(Lab lab, Path program) {
    new Holdfast(lab).remove();
    SriovPlugin plugin = new SriovPlugin(lab);
    plugin.addPort();
    lab.addDeviceNodes();
    Path directory = lab.scratch().resolve("peer");
    Shell.must("install", "-D", program.toString(), directory.resolve("sriovdp").toString());
    Unchecked.run(() -> {
      Files.writeString(directory.resolve("config.json"), config(PREFIX, 0));
      // It does not start without a list of PCI names, and needs none of them.
      Files.writeString(directory.resolve("pci.ids"), "8086  Intel\n");
    });
    lab.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: sriov-plugin}
        spec:
          terminationGracePeriodSeconds: 1
          containers:
            - name: main
              image: localhost/busybox:lab
              command: [%s, -logtostderr, -config-file=/peer/config.json]
              volumeMounts:
                - {name: peer, mountPath: /peer}
                - {name: peer, mountPath: /usr/share/hwdata}
                - {name: sys, mountPath: /sys}
                - {name: kubelet, mountPath: /var/lib/kubelet}
          volumes:
            - {name: peer, hostPath: {path: %s}}
            - {name: sys, hostPath: {path: %s}}
            - {name: kubelet, hostPath: {path: /var/lib/kubelet}}
        """
            .formatted(PROGRAM, directory, lab.host().path("/sys")));
    new Kubelet(lab).awaitCounts(counts(PREFIX));
    return plugin;
  }

  /** Call this first, since the time of its start is read from the end of the kubelet's log. */
  void reportCosts(Results results) {
    Stopwatch watch = new Stopwatch(lab);
    double start = watch.toList(counts(PREFIX).keySet(), Usage.started(process()), Duration.ZERO);
    Series calls =
        watch.allocations(
            "../plugins_registry/intel.com_pool0.sock", FakeHost.address(BUS, 1), 10_000);
    Stopwatch.idle(Duration.ofSeconds(6));
    double millicores = watch.millicoresAtRest(Duration.ofSeconds(30), List.of(process()));
    results.row(
        "The SR-IOV plugin, with 10,000 allocations",
        "start %.1f s; `Allocate` %.3f ms; PSS %.0f MiB; %.1f millicores at rest"
            .formatted(start / 1000, calls.median(), Usage.of(process()).pss(), millicores));
  }

  static Map<String, Integer> counts(String prefix) {
    return IntStream.range(0, POOLS)
        .boxed()
        .collect(Collectors.toMap(pool -> prefix + "/pool" + pool, _ -> VFS));
  }

  /** Pools like the peer's, from the other half of the port's VFs. */
  static String configForHoldfast(String prefix) {
    return config(prefix, POOLS * VFS);
  }

  private ProcessHandle process() {
    return lab.processes(PROGRAM).getFirst();
  }

  @Override
  public void close() {
    new Holdfast(lab).remove();
    lab.kubectl("delete pod sriov-plugin");
    for (int function = 2 * POOLS * VFS; function >= 0; function--) {
      lab.host().function(FakeHost.address(BUS, function)).unplug();
    }
  }

  /**
   * The plugin asks netlink about each interface, and the fake ones are only files. So the VFs are
   * on vfio-pci, and their port is named after an interface that every pod has.
   */
  private void addPort() {
    lab.host().function(PORT, "8086", "159b", "ice", 0).ethernet("lo");
    for (int vf = 0; vf < 2 * POOLS * VFS; vf++) {
      lab.host()
          .function(FakeHost.address(BUS, vf + 1), "8086", "1889", "vfio-pci", 0)
          .virtualOf(PORT, vf);
    }
  }

  private static String config(String prefix, int firstVf) {
    List<Object> pools = new ArrayList<>();
    for (int pool = 0; pool < POOLS; pool++) {
      int first = firstVf + pool * VFS;
      String vfs = PORT + "#" + first + "-" + (first + VFS - 1);
      pools.add(
          Json.object()
              .with("resourceName", "pool" + pool)
              .with("resourcePrefix", prefix)
              .with("selectors", Map.of("rootDevices", List.of(vfs))));
    }
    return Json.compact(Map.of("resourceList", pools));
  }
}
