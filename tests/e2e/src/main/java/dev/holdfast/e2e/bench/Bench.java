package dev.holdfast.e2e.bench;

import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Samples;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * What scripts/bench runs. {@code PEER [PART]...}. The peer is the path of an SR-IOV plugin's
 * program, or empty. Without a part, it runs all.
 */
public final class Bench {
  private static final List<String> PARTS =
      List.of(
          "recovery",
          "busy",
          "requests",
          "allocate",
          "memory",
          "displaced",
          "start",
          "processors",
          "opt-ins",
          "scale",
          "api",
          "reconnect",
          "allocatable",
          "fleet",
          "shared-pool");

  private Bench() {}

  public static void main(String[] arguments) throws Exception {
    Optional<Path> peer = Optional.of(arguments[0]).filter(path -> !path.isEmpty()).map(Path::of);
    List<String> parts =
        arguments.length == 1 ? PARTS : List.of(arguments).subList(1, arguments.length);
    if (!PARTS.containsAll(parts)) {
      System.err.println("error: the parts are " + String.join(", ", PARTS));
      System.exit(2);
    }
    Results results = new Results();
    Path out = Files.createDirectories(Samples.root().resolve("target/bench"));
    System.out.println("| Measure | Result | Target | Met |\n|---|---|---|---|");
    try (Lab lab = Lab.start(Lab.version())) {
      UsualSize usual = new UsualSize(lab, results);
      for (String part : PARTS.stream().filter(parts::contains).toList()) {
        switch (part) {
          case "recovery" -> {
            if (peer.isPresent()) {
              new PeerRestarts(lab, results).run(peer.get());
            } else {
              new KubeletRestarts(lab, results).onAnIdleNode();
            }
          }
          case "busy" -> new KubeletRestarts(lab, results).onABusyNode();
          case "requests" -> new CpuRequests(lab, results).run();
          case "allocate" -> new AllocateCalls(lab, results).run();
          case "displaced" -> usual.displaced();
          case "opt-ins" -> new OptIns(results).run();
          case "memory" -> usual.repairsAndMemory();
          case "start" -> usual.startAndFreeze();
          case "processors" -> usual.manyProcessors();
          case "scale" -> new TenTimes(lab, results).run();
          case "reconnect" -> new Reconnects(lab, results).run();
          case "allocatable" -> new Allocatable(lab, results).run();
          case "fleet" -> new Fleet(lab, results).run();
          case "shared-pool" -> new SharedPools(results).run();
          default -> new ApiLoad(lab, results).run();
        }
        Files.writeString(out.resolve("results.json"), results.json());
        Files.writeString(out.resolve("recovery.svg"), results.chart());
      }
    }
    System.out.println("\nThe figures and the chart are in target/bench.");
  }
}
