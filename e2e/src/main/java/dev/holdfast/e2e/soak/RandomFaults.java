package dev.holdfast.e2e.soak;

import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.OtherPlugin;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Seeded faults on the lab node. One that does not apply, such as a cut with no stream, is not
 * counted.
 */
final class RandomFaults {
  private final Lab lab;
  private final Random random;
  private final Holdfast holdfast;
  private final Faults faults;
  private final Map<String, Integer> struck = new TreeMap<>();

  RandomFaults(Lab lab, Random random) {
    this.lab = lab;
    this.random = random;
    holdfast = new Holdfast(lab);
    faults = new Faults(lab);
  }

  Map<String, Integer> struck() {
    return Collections.unmodifiableMap(struck);
  }

  int count() {
    return struck.values().stream().mapToInt(Integer::intValue).sum();
  }

  /** It does not wait for the repair, so the next one overlaps. Gives the fault's name. */
  String strike(boolean mayEndAProcess) {
    int roll = random.nextInt(mayEndAProcess ? 106 : 100);
    String resource =
        Soak.POOLS.keySet().stream().sorted().toList().get(random.nextInt(Soak.POOLS.size()));
    Duration span = Duration.ofMillis(random.nextInt(400));
    String name =
        roll < 30
            ? "cut streams"
            : roll < 45
                ? "delete sockets"
                : roll < 68
                    ? "displace"
                    : roll < 78
                        ? "stall kubelet"
                        : roll < 88
                            ? "stall plugin"
                            : roll < 94
                                ? "stop kubelet"
                                : roll < 99
                                    ? "kill kubelet"
                                    : roll < 100
                                        ? "kill apiserver"
                                        : roll < 102
                                            ? "kill plugin"
                                            : roll < 104
                                                ? "kill watchdog"
                                                : roll < 105 ? "freeze plugin" : "roll out";
    try {
      apply(name, resource, span);
      struck.merge(name, 1, Integer::sum);
      return name;
    } catch (RuntimeException e) {
      return name + " (did not apply)";
    }
  }

  private void apply(String name, String resource, Duration span) {
    switch (name) {
      case "cut streams" -> faults.cutStreams(holdfast.processes("plugin").getLast());
      case "delete sockets" -> faults.deleteSockets();
      case "displace" -> {
        try (OtherPlugin rival =
            new OtherPlugin(
                lab.pluginDir().resolve("intruder.sock"), resource, OtherPlugin.numbered(3))) {
          rival.register();
          LockSupport.parkNanos(span.toNanos());
        }
      }
      case "stall kubelet" -> stall(lab.processes("kubelet --config").getFirst(), span);
      case "stall plugin" -> stall(holdfast.processes("plugin").getLast(), span);
      case "stop kubelet", "kill kubelet" -> new Kubelet(lab).restart(name.startsWith("kill"));
      case "kill apiserver" -> {
        lab.killComponent("apiserver");
        lab.startComponent("apiserver");
      }
      case "kill plugin", "kill watchdog" ->
          holdfast.processes(name.substring("kill ".length())).getLast().destroyForcibly();
      case "freeze plugin" -> faults.freeze(holdfast.processes("plugin").getLast());
      default -> lab.kubectl("rollout restart daemonset/holdfast -n kube-system");
    }
  }

  /** The stall goes on while the next fault strikes. */
  private void stall(ProcessHandle process, Duration span) {
    faults.freeze(process);
    CompletableFuture.delayedExecutor(span.toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> {
          if (process.isAlive()) {
            faults.thaw(process);
          }
        });
  }
}
