package dev.holdfast.e2e;

import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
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
    step("Deploying deploy/" + Holdfast.TWO_CONTAINERS + " with a user's RDMA config, unchanged");
    holdfast.deploy(Holdfast.rdma98(), Map.of());
    Wait.until("the Node to show the devices", () -> kubelet.allocatable(Holdfast.RDMA_A) == 1000);
    indent(holdfast.command("status").out());

    step("Running a pod that asks for " + Holdfast.RDMA_A + "; it sees:");
    indent(String.join("\n", pods.deviceNodes(pods.run(Map.of(Holdfast.RDMA_A, 1)))));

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

    step("The events, which kubectl describe node also shows:");
    Events events = new Events(lab);
    events.awaitOne("PluginRestarted");
    Wait.until("the last events", () -> events.of("ResourceRestored").size() > all.size());
    events.all().stream()
        .filter(event -> event.message().contains(Holdfast.RDMA_A))
        .forEach(event ->
            indent(String.format("%-8s %-17s %s", event.type(), event.reason(), event.message())));
    indent("(and the same for the other three resources)");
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
