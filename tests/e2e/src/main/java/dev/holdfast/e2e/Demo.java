package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.BootUnit;
import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** What scripts/demo shows. */
public final class Demo {
  private final Lab lab;
  private final Holdfast holdfast;
  private final Kubelet kubelet;
  private final Pods pods;
  private final Faults faults;

  private Demo(Lab lab) {
    this.lab = lab;
    holdfast = new Holdfast(lab);
    kubelet = new Kubelet(lab);
    pods = new Pods(lab);
    faults = new Faults(lab);
  }

  public static void main(String[] arguments) {
    step("Starting a throw-away Kubernetes " + Lab.NEWEST + " node with four stand-in RDMA ports");
    try (Lab lab = Lab.start(Lab.NEWEST)) {
      new Demo(lab).show();
      step("Removing the node");
    }
  }

  private void show() {
    step("Installing the chart with a user's RDMA config, unchanged");
    Helm.withChartOf(lab, Lab.build())
        .install(
            "holdfast",
            Holdfast.rdma98(),
            BootUnit.ENABLED + " --set watchdog.syncAllocatable=true");
    holdfast.awaitRollout();
    Wait.until("the Node to show the devices", () -> kubelet.allocatable(Holdfast.RDMA_A) == 1000);
    indent(holdfast.command("status").out());

    step("Running a pod that asks for " + Holdfast.RDMA_A + "; it sees:");
    String resident = pods.run(Map.of(Holdfast.RDMA_A, 1));
    indent(String.join("\n", pods.deviceNodes(resident)));

    Set<String> all = Holdfast.RDMA_98.keySet();
    inject("Restarting the kubelet", all, () -> kubelet.restart(false));
    inject(
        "Cutting the plugin's streams", all, () -> faults.cutStreams(holdfast.process("plugin")));
    inject("Deleting the plugin's sockets", all, faults::deleteSockets);
    inject(
        "Letting another process register the name and exit",
        Set.of(Holdfast.RDMA_A),
        () -> faults.displace(Holdfast.RDMA_A));
    inject(
        "Freezing the plugin with SIGSTOP", all, () -> faults.freeze(holdfast.process("plugin")));

    crash();
    reboot(resident);

    step("The events, which kubectl describe node also shows:");
    Events events = new Events(lab);
    events.awaitOne("PodsKept");
    events.all().stream()
        .filter(event -> event.message().contains(Holdfast.RDMA_A))
        .forEach(event ->
            indent(String.format("%-8s %-17s %s", event.type(), event.reason(), event.message())));
    indent("(and the same for the other three resources)");
  }

  private void crash() {
    step("Killing the plugin, and creating a pod while it is away");
    holdfast.awaitEventsSent();
    Wait.until("the Node to show the devices", () -> kubelet.allocatable(Holdfast.RDMA_A) > 0);
    ProcessHandle plugin = holdfast.process("plugin");
    Instant killed = Instant.now();
    plugin.destroyForcibly();
    Wait.until(
        "the Node to show 0",
        Duration.ofMillis(10),
        () -> kubelet.allocatable(Holdfast.RDMA_A) == 0);
    indent("the Node shows 0 after " + Duration.between(killed, Instant.now()).toMillis() + " ms");
    pods.awaitRunning(pods.schedule(Map.of(Holdfast.RDMA_A, 1)));
    indent("the pod has waited for the plugin, and runs");
  }

  private void reboot(String resident) {
    step("Rebooting the node under the first pod");
    holdfast.awaitEventsSent();
    Optional<String> container = pods.containerId(resident);
    faults.reboot();
    pods.awaitNewContainer(resident, container);
    new BootUnit(lab).awaitExit();
    indent("holdfast-boot has exited, and the same pod runs again with:");
    indent(String.join("\n", pods.deviceNodes(resident)));
  }

  private void inject(String what, Set<String> resources, Supplier<Instant> fault) {
    step(what);
    Duration took = kubelet.timeToList(resources, fault.get());
    kubelet.awaitCounts(Holdfast.RDMA_98);
    pods.proveStarts(Map.of(Holdfast.RDMA_A, 1));
    indent("listed again after " + took.toMillis() + " ms, and a new device pod has started");
  }

  private static void step(String text) {
    System.out.println("==> " + text);
  }

  private static void indent(String text) {
    System.out.print(text.indent(4));
  }
}
