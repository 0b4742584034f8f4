package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Several releases on one node. */
class NodeConditionTest {
  private static final Optional<NodeEvent> WELL = Optional.empty();
  private static final Optional<NodeEvent> LOST =
      Optional.of(new NodeEvent(Reason.RESOURCE_LOST, "x\ny"));
  private static final Optional<NodeEvent> DOWN =
      Optional.of(new NodeEvent(Reason.PLUGIN_DOWN, "down"));
  private static final String A_LOST = "[ns/a] ResourceLost: x\\ny";
  private static final String B_DOWN = "[ns/b] PluginDown: down";
  private static final String SERVED = "Every resource that Holdfast watches is served.";

  private final ManualClock wallClock = new ManualClock();
  private final Map<NodeCondition, Optional<NodeEvent>> running = new ConcurrentHashMap<>();
  private FakeApiServer server;
  private KubeApi api;
  private NodeWatch watch;

  @BeforeEach
  void connect(@TempDir Path account) throws IOException {
    server = new FakeApiServer(account);
    api =
        new KubeApi(
            new KubeApi.Address(
                "https://127.0.0.1:" + server.variables().get("KUBERNETES_SERVICE_PORT"), account),
            KubeApi.Timeouts.DEFAULT);
    watch = new NodeWatch(api, FakeApiServer.NODE, this::showAll);
    watch.start();
    await().until(() -> server.openWatches() == 1);
  }

  @AfterEach
  void disconnect() {
    List.copyOf(running.keySet()).forEach(this::stop);
    watch.close();
    server.close();
  }

  @Test
  void aHealthyReleaseLeavesTheProblemOfAnotherAndNobodyWritesAtRest() {
    start("ns/b", DOWN);
    awaitCondition("True", "PluginDown", B_DOWN);
    start("ns/a", WELL);
    int requests = server.requests().size();
    await()
        .during(Duration.ofSeconds(3))
        .until(() -> {
          showAll();
          return server.requests().size() == requests;
        });
    assertThat(server.conditionHistory()).hasSize(1);
  }

  @Test
  void eachReleaseChangesOnlyItsOwnLine() {
    NodeCondition b = start("ns/b", DOWN);
    NodeCondition a = start("ns/a", LOST);
    awaitCondition("True", "ResourceLost", A_LOST + "\n" + B_DOWN);
    wallClock.advance(Duration.ofHours(1));
    show(a, WELL);
    awaitCondition("True", "PluginDown", B_DOWN);
    assertThat(server.conditionHistory()).allMatch(was -> was.get("status").text().equals("True"));
    assertThat(server.condition().textFields())
        .containsEntry("lastTransitionTime", "2030-01-01T00:00:00Z");
    show(b, WELL);
    awaitCondition("False", "ResourcesServed", SERVED);
    assertThat(server.condition().textFields())
        .containsEntry("lastTransitionTime", "2030-01-01T01:00:00Z");
  }

  @Test
  void aLineWrittenDuringAPatchIsKept() {
    String other = "[ns/b] FromALaterVersion: text";
    server.beforeNextPatch(() -> server.setCondition("True", "FromALaterVersion", other));
    start("ns/a", LOST);
    awaitCondition("True", "ResourceLost", A_LOST + "\n" + other);
    assertThat(server.conditionHistory()).hasSize(2);
  }

  @Test
  void aStoppingReleaseTakesOutItsLineAndTheLastOneTheCondition() {
    NodeCondition a = start("ns/a", LOST);
    NodeCondition b = start("ns/b", DOWN);
    NodeCondition c = start("ns/c", WELL);
    awaitCondition("True", "ResourceLost", A_LOST + "\n" + B_DOWN);
    stop(a);
    assertThat(server.condition().get("message").text()).isEqualTo(B_DOWN);
    stop(b);
    awaitCondition("False", "ResourcesServed", SERVED);
    stop(c);
    assertThat(server.condition().isPresent()).isFalse();
  }

  @Test
  void aPodThatHasHandedOverLeavesTheLineToItsSuccessor() {
    NodeCondition old = start("ns/a", LOST);
    awaitCondition("True", "ResourceLost", A_LOST);
    running.remove(old);
    old.leaveAlone();
    old.close();
    assertThat(server.condition().get("message").text()).isEqualTo(A_LOST);
  }

  @Test
  void aMessageInTheOldFormatIsOverwritten() {
    server.setCondition("True", "ResourceLost", "rdma/a: ResourceLost: the kubelet has 0");
    start("ns/a", WELL);
    awaitCondition("False", "ResourcesServed", SERVED);
  }

  @Test
  void aRefusedWriteIsRepeatedOnceTheServerAllowsIt() {
    server.refuseNext("PATCH", 429, "2");
    long before = System.nanoTime();
    start("ns/a", LOST);
    awaitCondition("True", "ResourceLost", A_LOST);
    assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofSeconds(2));
  }

  private NodeCondition start(String release, Optional<NodeEvent> problem) {
    NodeCondition condition =
        new NodeCondition(api, FakeApiServer.NODE, release, watch::view, wallClock);
    condition.start();
    show(condition, problem);
    return condition;
  }

  private synchronized void show(NodeCondition condition, Optional<NodeEvent> problem) {
    running.put(condition, problem);
    condition.show(problem);
  }

  /** As each watchdog's loop does when the Node changes. */
  private synchronized void showAll() {
    running.forEach(NodeCondition::show);
  }

  private void stop(NodeCondition condition) {
    running.remove(condition);
    condition.close();
  }

  private void awaitCondition(String... fields) {
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () -> assertThat(watch.view().orElseThrow().condition()).containsExactly(fields));
  }
}
