package dev.holdfast.watchdog.kube;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;

/** Asks each pod of Holdfast's DaemonSet whether all is well. This is the chart's helm test. */
public final class DaemonSetCheck {
  /** Leaves time for the first pods to start, within Helm's default timeout of five minutes. */
  static final Duration TIMEOUT = Duration.ofSeconds(90);

  private static final Duration POLL = Duration.ofSeconds(3);
  private static final int PODS_AT_ONCE = 50;

  /** {@code problems} is empty if all is well. */
  public record Result(int pods, List<String> problems) {}

  private final KubeApi api;
  private final String namespace;
  private final String name;

  /** {@code lacksConfig} is true if the pod has a plugin, and that has no config file. */
  private record Answer(Optional<String> problem, boolean lacksConfig) {}

  public DaemonSetCheck(KubeApi api, String namespace, String name) {
    this.api = api;
    this.namespace = namespace;
    this.name = name;
  }

  public Result run() throws IOException, InterruptedException {
    return run(new MonotonicClock(), Thread::sleep);
  }

  Result run(InstantSource clock, Sleeper sleeper) throws IOException, InterruptedException {
    Instant deadline = clock.instant().plus(TIMEOUT);
    while (true) {
      try {
        Result result = check();
        if (result.problems().isEmpty() || clock.instant().isAfter(deadline)) {
          return result;
        }
      } catch (ApiFailure e) {
        if (!e.isTransient() || clock.instant().isAfter(deadline)) {
          throw e;
        }
      }
      sleeper.sleep(POLL);
    }
  }

  private Result check() throws ApiFailure {
    JsonValue set =
        api.get("/apis/apps/v1/namespaces/" + namespace + "/daemonsets/" + name, Map.of());
    String selector =
        set.get("spec", "selector", "matchLabels").textFields().entrySet().stream()
            .map(Object::toString)
            .collect(Collectors.joining(","));
    List<String> problems = new ArrayList<>();
    rolloutProblem(set).ifPresent(problems::add);
    List<Answer> answers = new ArrayList<>();
    String next = "";
    do {
      JsonValue page =
          api.get(
              pods(),
              Map.of(
                  "labelSelector",
                  selector,
                  "limit",
                  Integer.toString(PODS_AT_ONCE),
                  "continue",
                  next));
      page.get("items").items().stream()
          .gather(Gatherers.mapConcurrent(PODS_AT_ONCE, this::ask))
          .forEach(answers::add);
      next = page.get("metadata", "continue").text();
    } while (!next.isEmpty());
    answers.forEach(answer -> answer.problem().ifPresent(problems::add));
    // One node may have no file of its own, but an installation in which none has one is a mistake.
    if (!answers.isEmpty() && answers.stream().allMatch(Answer::lacksConfig)) {
      problems.add(
          "no node has a config file, so nothing is served; give helm the files with --set-file,"
              + " or check their nodeSelectors");
    }
    return new Result(answers.size(), problems);
  }

  private static Optional<String> rolloutProblem(JsonValue set) {
    JsonValue status = set.get("status");
    long desired = status.get("desiredNumberScheduled").number();
    long done =
        Math.min(status.get("updatedNumberScheduled").number(), status.get("numberReady").number());
    if (done < desired
        || status.get("observedGeneration").number() < set.get("metadata", "generation").number()) {
      return Optional.of("the rollout has reached " + done + " of " + Text.count(desired, "node"));
    }
    return Optional.of(
            "the DaemonSet selects no node; check nodeSelector, affinity and tolerations")
        .filter(_ -> desired == 0);
  }

  private Answer ask(JsonValue pod) {
    String node = pod.get("spec", "nodeName").text();
    String port =
        pod.get("spec", "containers").items().stream()
            .flatMap(container -> container.get("ports").items().stream())
            .filter(each -> each.get("name").text().equals("http"))
            .map(each -> ":" + each.get("containerPort").number())
            .findFirst()
            .orElse("");
    try {
      JsonValue status =
          api.get(
              pods() + "/" + pod.get("metadata", "name").text() + port + "/proxy/status",
              Map.of("output", "json"));
      List<JsonValue> problems = status.get("problems").items();
      String more =
          problems.size() > 1
              ? " (and %d more; see kubectl holdfast %s)".formatted(problems.size() - 1, node)
              : "";
      return new Answer(
          problems.stream().findFirst().map(first -> node + ": " + first.text() + more),
          !status.get("role").text().isEmpty() && status.get("configFiles").items().isEmpty());
    } catch (ApiFailure e) {
      return new Answer(
          Optional.of(node + ": the watchdog does not answer: " + e.getMessage()), false);
    }
  }

  private String pods() {
    return "/api/v1/namespaces/" + namespace + "/pods";
  }
}
