package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DaemonSetCheckTest extends ApiServerFixture {
  private static final String PODS = "/api/v1/namespaces/ns/pods";

  private void deploy(int desired, int ready, String problems) {
    server.put(
        "/apis/apps/v1/namespaces/ns/daemonsets/hf",
        """
        {"spec": {"selector": {"matchLabels": {"a": "b", "c": "d"}}},
         "status": {"desiredNumberScheduled": %1$d, "updatedNumberScheduled": %1$d, "numberReady": %2$d}}
        """
            .formatted(desired, ready));
    server.put(
        PODS,
        """
        {"items": [{"metadata": {"name": "p"},
          "spec": {"nodeName": "n1", "containers": [{"ports": [{"name": "http", "containerPort": 9}]}]}}]}
        """);
    server.put(PODS + "/p:9/proxy/status", "{\"problems\": [" + problems + "]}");
  }

  private List<String> problemsWhenTimeIsUp() throws Exception {
    return new DaemonSetCheck(api, "ns", "hf")
        .run(clock, _ -> clock.advance(DaemonSetCheck.TIMEOUT))
        .problems();
  }

  @Test
  void waitsUntilEveryPodIsWell() throws Exception {
    deploy(1, 1, "\"the plugin is not running\"");
    assertThat(new DaemonSetCheck(api, "ns", "hf").run(clock, _ -> deploy(1, 1, "")))
        .isEqualTo(new DaemonSetCheck.Result(1, List.of()));
    assertThat(server.requests()).anyMatch(request -> request.contains("labelSelector=a=b,c=d"));
  }

  @Test
  void namesTheNodeAndItsProblem() throws Exception {
    deploy(2, 1, "\"a typo\"");
    assertThat(problemsWhenTimeIsUp())
        .containsExactly("the rollout has reached 1 of 2 nodes", "n1: a typo");
  }

  @Test
  void saysThatANodeHasFurtherProblems() throws Exception {
    deploy(1, 1, "\"a typo\", \"no devices\", \"no token\"");
    assertThat(problemsWhenTimeIsUp())
        .containsExactly("n1: a typo (and 2 more; see kubectl holdfast n1)");
  }

  @Test
  void failsOnAPodThatDoesNotAnswer() throws Exception {
    deploy(1, 1, "");
    IntStream.range(0, 3).forEach(_ -> server.refuseNext("/proxy/", 503, ""));
    assertThat(problemsWhenTimeIsUp())
        .singleElement()
        .asString()
        .startsWith("n1: the watchdog does not answer");
  }

  @Test
  void failsWhenNoPluginHasAConfigFile() throws Exception {
    deploy(1, 1, "");
    server.put(PODS + "/p:9/proxy/status", "{\"role\": \"owner\", \"configFiles\": []}");
    assertThat(problemsWhenTimeIsUp()).singleElement().asString().contains("no node has a config");

    server.put(PODS + "/p:9/proxy/status", "{\"role\": \"owner\", \"configFiles\": [{}]}");
    assertThat(problemsWhenTimeIsUp()).isEmpty();
  }

  @Test
  void failsWhenNoNodeIsSelected() throws Exception {
    deploy(0, 0, "");
    assertThat(problemsWhenTimeIsUp()).singleElement().asString().contains("selects no node");
  }

  @Test
  void asksAgainWhileTheApiServerIsBusy() throws Exception {
    deploy(1, 1, "");
    server.refuseNext("/daemonsets/", 503, "");
    assertThat(problemsWhenTimeIsUp()).isEmpty();

    IntStream.range(0, 3).forEach(_ -> server.refuseNext("/daemonsets/", 503, ""));
    assertThatIOException().isThrownBy(this::problemsWhenTimeIsUp).withMessageContaining("503");
  }

  @Test
  void failsAtOnceWithoutThePermission() {
    deploy(1, 1, "");
    server.refuseNext("/daemonsets/", 403, "");
    assertThatIOException().isThrownBy(this::problemsWhenTimeIsUp).withMessageContaining("403");
  }
}
