package dev.holdfast.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.text.Json;
import dev.holdfast.e2e.lab.Audit;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.testkit.Wait;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * 500 watchdogs' clients against the real API server, through its restart and a fault on every
 * node.
 */
record ApiLoad(Lab lab, Results results) {
  private static final int NODES = 500;

  void run() throws Exception {
    // The service account and its RBAC stay; the controllers would spend the processors on 500
    // silent Nodes.
    new Holdfast(lab).deploy(Map.of(), Map.of());
    new Holdfast(lab).remove();
    lab.stopComponent("controllers");
    lab.attempt(
            Json.compact(
                Json.object()
                    .with("apiVersion", "v1")
                    .with("kind", "List")
                    .with(
                        "items",
                        IntStream.range(0, NODES)
                            .mapToObj(i ->
                                Json.object()
                                    .with("apiVersion", "v1")
                                    .with("kind", "Node")
                                    .with("metadata", Map.of("name", "n" + i)))
                            .toList())),
            "kubectl",
            "create",
            "--validate=false",
            "-f",
            "-")
        .orThrow();
    Path account = Files.createDirectories(lab.scratch().resolve("account"));
    Files.writeString(
        account.resolve("token"), lab.kubectl("create token -n kube-system holdfast"));
    Files.writeString(account.resolve("ca.crt"), lab.exec("cat", "tls.crt"));

    Instant start = Instant.now();
    Process clients =
        new ProcessBuilder(
                "nsenter",
                "--net",
                "--target",
                Long.toString(lab.processes("kube-apiserver").getFirst().pid()),
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-Xss256k",
                "-cp",
                System.getProperty("java.class.path"),
                ApiClients.class.getName(),
                account.toString(),
                Integer.toString(NODES))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    try (OutputStream faults = clients.getOutputStream()) {
      var _ = awaitAll(start, "watch", NODES);
      Instant rest = Instant.now();
      Stopwatch.idle(Duration.ofSeconds(15));
      results.row(
          NODES + " clients at rest", new Audit(lab).since(rest).size() + " requests in 15 s");

      lab.killComponent("apiserver");
      Instant killed = Instant.now();
      Stopwatch.idle(Duration.ofSeconds(20));
      lab.startComponent("apiserver");
      results.row(
          NODES + " clients after 20 s without the API server",
          describe(awaitAll(killed, "watch", NODES), "watches", new Audit(lab).since(killed)));

      Instant struck = Instant.now();
      faults.write('\n');
      faults.flush();
      List<Instant> events = awaitAll(struck, "create", 3 * NODES);
      results.row(
          "A fault on all " + NODES + " at once",
          describe(events, "events", new Audit(lab).since(struck)));

      lab.kubectl("create clusterrole conditions --verb patch --resource nodes/status");
      lab.kubectl(
          "create clusterrolebinding conditions --clusterrole conditions --serviceaccount"
              + " kube-system:holdfast");
      Instant changed = Instant.now();
      faults.write("condition\n".getBytes(UTF_8));
      faults.flush();
      results.row(
          "The same with `nodeCondition.enabled`",
          describe(
              awaitAll(changed, "patch", NODES), "Node writes", new Audit(lab).since(changed)));
      lab.kubectl("delete clusterrole,clusterrolebinding conditions");
    } finally {
      clients.destroyForcibly();
    }
    // The later parts use the same cluster.
    lab.api().send("DELETE", "/api/v1/nodes?fieldSelector=metadata.name!=" + Lab.NODE, "");
    lab.startComponent("controllers");
  }

  private List<Instant> awaitAll(Instant since, String verb, int count) {
    Supplier<List<Instant>> times =
        () ->
            new Audit(lab)
                .since(since).stream()
                    .filter(request ->
                        request.verb().equals(verb)
                            && !request.refused()
                            && (request.open() || !verb.equals("watch")))
                    .map(Audit.Request::at)
                    .sorted()
                    .toList();
    Wait.until(count + " times " + verb, Duration.ofSeconds(3), () -> times.get().size() >= count);
    return times.get();
  }

  private static String describe(List<Instant> times, String what, List<Audit.Request> requests) {
    long busiest =
        Collections.max(
            requests.stream()
                .collect(
                    Collectors.groupingBy(
                        request -> request.at().getEpochSecond(), Collectors.counting()))
                .values());
    return "%d %s over %.1f s, half of them within %.1f s; %d requests, %d of them refused, at most %d in a second"
        .formatted(
            times.size(),
            what,
            Series.millis(Duration.between(times.getFirst(), times.getLast())) / 1000,
            Series.millis(Duration.between(times.getFirst(), times.get(times.size() / 2))) / 1000,
            requests.size(),
            requests.stream().filter(Audit.Request::refused).count(),
            busiest);
  }
}
