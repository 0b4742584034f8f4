package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The official client against a fake API server, over TLS. */
class ApiTest {
  private final ManualClock clock = new ManualClock();
  private final AtomicInteger changes = new AtomicInteger();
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
            new KubeApi.Timeouts(Duration.ofSeconds(1), Duration.ofSeconds(3)));
    watch = new NodeWatch(api, FakeApiServer.NODE, changes::incrementAndGet);
    watch.start();
    await().until(() -> server.openWatches() == 1);
  }

  @AfterEach
  void stop() {
    watch.close();
    server.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "unknown fields",
        "410",
        "a half-open connection",
        "token rotation",
        "CA rotation"
      })
  void theWatchSurvives(String trouble) {
    switch (trouble) {
      case "410" -> server.expireWatches();
      case "a half-open connection" -> server.abandonWatches();
      case "token rotation" -> server.rotateToken();
      case "CA rotation" -> server.rotateAuthority();
      default -> assertThat(watch.view().orElseThrow().ready()).isTrue();
    }
    server.setAllocatable("rdma/a", "1k");
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() ->
            watch
                .view()
                .filter(view -> view.current() && view.allocatable().equals(Map.of("rdma/a", 1000)))
                .isPresent());
    assertThat(server.requests())
        .allMatch(request -> request.contains("fieldSelector=metadata.name=node-1"));
  }

  @Test
  void anOutageMakesTheNodeUnknownKeepsItsLabelsAndOnlyDelaysEvents() {
    server.label("a", "b");
    await().until(() -> !watch.view().orElseThrow().labels().isEmpty());
    server.setDown(true);
    await().until(() -> !watch.view().orElseThrow().current());
    assertThat(watch.view().orElseThrow().labels()).containsEntry("a", "b");
    try (EventSender events = new EventSender(api, FakeApiServer.NODE, clock)) {
      events.start();
      NodeEvent notice = new NodeEvent(Reason.RESOURCE_LOST, "line one\nline two");
      events.add(notice);
      await()
          .until(() -> server.requests().stream().anyMatch(request -> request.startsWith("POST")));
      server.setDown(false);
      await().until(() -> events.waiting() == 0);
      JsonValue event = server.events().getFirst();
      assertThat(event.get("involvedObject").textFields())
          .containsEntry("kind", "Node")
          .containsEntry("uid", "node-1");
      assertThat(event.textFields())
          .containsEntry("type", "Warning")
          .containsEntry("message", "line one\\nline two");

      server.expireEvents();
      clock.advance(EventQueue.SPACING);
      events.add(notice);
      await().until(() -> server.events().size() == 1);
      assertThat(server.events().getFirst().get("count").number()).isEqualTo(2);
    }
  }

  @Test
  void theConditionIsWrittenOnlyWhenItChangesAndRemovedAtTheEnd() {
    try (NodeCondition condition =
        new NodeCondition(api, FakeApiServer.NODE, "holdfast", watch::view, clock)) {
      condition.start();
      condition.show(Optional.empty());
      await().until(() -> !watch.view().orElseThrow().condition().isEmpty());
      condition.show(Optional.empty());
      condition.show(Optional.of(new NodeEvent(Reason.RESOURCE_LOST, "gone")));
      await()
          .until(() ->
              watch
                  .view()
                  .orElseThrow()
                  .condition()
                  .equals(List.of("True", "ResourceLost", "[holdfast] ResourceLost: gone")));
      assertThat(server.requests()).filteredOn(request -> request.startsWith("PATCH")).hasSize(2);
    }
    assertThat(server.condition().isPresent()).isFalse();
  }

  @Test
  void aQuietWatchIsRenewedAndNeverTakenForAnOutage() {
    await()
        .atMost(Duration.ofSeconds(30))
        .until(() -> server.requests().stream().filter(r -> r.contains("watch=true")).count() >= 3);
    assertThat(changes).as("only the first sight of the Node").hasValue(1);
    assertThat(watch.trouble()).isEmpty();
  }

  @Test
  void aSilentWatchIsAnOutageIfTheNextListFails() {
    server.abandonWatches();
    server.setDown(true);
    await().until(() -> !watch.view().orElseThrow().current());
    assertThat(watch.trouble().orElseThrow()).contains("503");
  }

  @Test
  void theWatchWaitsAsLongAsTheServerAsks() {
    server.refuseNext("watch=true", 429, "3");
    long before = System.nanoTime();
    server.expireWatches();
    await().until(() -> watch.trouble().isPresent());
    await().atMost(Duration.ofSeconds(30)).until(() -> watch.trouble().isEmpty());
    assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofSeconds(3));
  }

  @Test
  void anEventWaitsAsLongAsTheServerAsks() {
    server.refuseNext("POST", 429, "2");
    try (EventSender events = new EventSender(api, FakeApiServer.NODE, clock)) {
      events.start();
      long before = System.nanoTime();
      events.add(new NodeEvent(Reason.RESOURCE_LOST, "gone"));
      await().until(() -> server.events().size() == 1);
      assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofSeconds(2));
    }
  }

  @Test
  void anOddRetryAfterIsIgnoredOrCapped() {
    Map.of("7", 7, "soon", 0, "-1", 0, "86400", 300)
        .forEach((header, seconds) -> {
          server.refuseNext("/pods", 429, header);
          assertThatThrownBy(() -> api.get("/pods", Map.of()))
              .isInstanceOfSatisfying(
                  ApiFailure.class, e -> assertThat(e.retryAfter()).hasSeconds(seconds));
        });
  }

  @Test
  void eventsAreStampedByTheWallClockAndLimitedByTheSteadyOne() {
    ManualClock wall = new ManualClock();
    NodeEvent notice = new NodeEvent(Reason.RESOURCE_LOST, "gone");
    try (EventSender events = new EventSender(api, FakeApiServer.NODE, clock, wall)) {
      events.add(notice);
      clock.advance(Duration.ofSeconds(10));
      wall.advance(Duration.ofHours(3).plusSeconds(10));
      events.start();
      await().until(() -> events.waiting() == 0);
      assertThat(server.events().getFirst().textFields())
          .containsEntry("firstTimestamp", "2030-01-01T03:00:00Z");

      wall.advance(Duration.ofHours(-2));
      clock.advance(EventQueue.SPACING);
      events.add(notice);
      await().until(() -> events.waiting() == 0);
      assertThat(server.events().getFirst().textFields())
          .containsEntry("lastTimestamp", "2030-01-01T01:00:10Z");
    }
  }

  @Test
  void removalOutlastsAnOverloadedServer() throws Exception {
    server.refuseNext("DELETE", 503, "");
    server.refuseNext("GET /apis/apps", 429, "32");
    server.refuseNext("GET /apis/apps", 500, "");
    List<Duration> waits = new ArrayList<>();
    assertThat(
            DaemonSetRemoval.run(
                api,
                "ns",
                "hf",
                clock,
                wait -> {
                  clock.advance(wait);
                  waits.add(wait);
                  if (waits.size() == 5) {
                    server.finishDaemonSetDeletion();
                  }
                }))
        .isTrue();
    assertThat(waits).hasSize(5);
    assertThat(waits.get(2)).isGreaterThan(Duration.ofSeconds(32));
    assertThat(server.requests()).filteredOn(request -> request.startsWith("DELETE")).hasSize(2);
  }

  @Test
  void removalEndsWhenItIsForbiddenOrTimeIsUp() throws Exception {
    server.refuseNext("DELETE", 403, "");
    assertThatThrownBy(() -> DaemonSetRemoval.run(api, "ns", "hf", clock, clock::advance))
        .hasMessageContaining("403");
    assertThat(
            DaemonSetRemoval.run(
                api, "ns", "hf", clock, _ -> clock.advance(DaemonSetRemoval.TIMEOUT)))
        .isFalse();
    server.setDown(true);
    assertThatThrownBy(() -> DaemonSetRemoval.run(api, "ns", "hf", clock, clock::advance))
        .hasMessageContaining("503");
  }

  @Test
  void aSelectorThatMatchesTwoPodsDeletesNeither() throws IOException {
    PodDeleter deleter =
        new PodDeleter(api, FakeApiServer.NODE, new PodDeleter.Target("gpu", "app=x"));
    server.addPod("one");
    assertThat(deleter.find()).isEqualTo(new PodDeleter.Pod("gpu", "one", "uid-one"));
    assertThat(server.requests().getLast())
        .contains("/namespaces/gpu/pods", "spec.nodeName=node-1", "labelSelector=app=x");
    server.addPod("two");
    assertThatThrownBy(deleter::find).hasMessageContaining("2 pods on this node match");
  }
}
