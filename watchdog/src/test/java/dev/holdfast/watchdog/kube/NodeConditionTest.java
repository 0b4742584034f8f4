package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.observe.NodeView;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Several releases on one node. */
class NodeConditionTest extends ApiServerFixture {
  private static final Optional<NodeEvent> HEALTHY = Optional.empty();
  private static final Optional<NodeEvent> LOST =
      Optional.of(new NodeEvent(Reason.RESOURCE_LOST, "x\ny"));
  private static final Optional<NodeEvent> DOWN =
      Optional.of(new NodeEvent(Reason.PLUGIN_DOWN, "down"));
  private static final String A_LOST = "[ns/a] ResourceLost: x\\ny";
  private static final String B_DOWN = "[ns/b] PluginDown: down";
  private static final String SERVED = "Every resource that Holdfast watches is served.";

  private final Map<NodeCondition, Optional<NodeEvent>> running = new ConcurrentHashMap<>();

  @BeforeEach
  void watchTheNode() {
    startWatch(api, this::setAll);
  }

  @AfterEach
  void stopAll() {
    List.copyOf(running.keySet()).forEach(this::stop);
  }

  @Test
  void theConditionIsWrittenOnlyWhenItChanges() {
    NodeCondition condition = start("holdfast", HEALTHY);
    await().until(() -> watch.view().orElseThrow().condition().isPresent());
    set(condition, HEALTHY);
    set(condition, Optional.of(new NodeEvent(Reason.RESOURCE_LOST, "gone")));
    awaitCondition("True", "ResourceLost", "[holdfast] ResourceLost: gone");
    assertThat(server.requests()).filteredOn(request -> request.startsWith("PATCH")).hasSize(2);
  }

  @Test
  void theOnlyReleaseRemovesTheConditionWhenItStops() {
    NodeCondition condition = start("ns/a", LOST);
    awaitCondition("True", "ResourceLost", A_LOST);
    stop(condition);
    assertThat(server.condition().isPresent()).isFalse();
  }

  @Test
  void aHealthyReleaseBesideAFaultyOneWritesNothing() {
    start("ns/b", DOWN);
    awaitCondition("True", "PluginDown", B_DOWN);
    start("ns/a", HEALTHY);
    int requests = server.requests().size();
    await()
        .during(Duration.ofSeconds(3))
        .until(() -> {
          setAll();
          return server.requests().size() == requests;
        });
    assertThat(server.conditionHistory()).hasSize(1);
  }

  @Test
  void eachReleaseChangesOnlyItsOwnLine() {
    NodeCondition b = start("ns/b", DOWN);
    NodeCondition a = start("ns/a", LOST);
    awaitCondition("True", "ResourceLost", A_LOST + "\n" + B_DOWN);
    clock.advance(Duration.ofHours(1));
    set(a, HEALTHY);
    awaitCondition("True", "PluginDown", B_DOWN);
    assertThat(server.conditionHistory()).allMatch(was -> was.get("status").text().equals("True"));
    assertThat(server.condition().textFields())
        .containsEntry("lastTransitionTime", "2030-01-01T00:00:00Z");
    set(b, HEALTHY);
    awaitCondition("False", "ResourcesServed", SERVED);
    assertThat(server.condition().textFields())
        .containsEntry("lastTransitionTime", "2030-01-01T01:00:00Z");
  }

  @Test
  void aStartingReleaseKeepsTheConditionUnknownUnlessAnotherHasAProblem() {
    NodeCondition a = start("ns/a", HEALTHY);
    NodeCondition b = start("ns/b", HEALTHY);
    awaitCondition("False", "ResourcesServed", SERVED);
    running.remove(a);
    a.setStarting(List.of("rdma/a"));
    String starting = "[ns/a] Starting: waiting for rdma/a";
    awaitCondition("Unknown", "Starting", starting);
    set(b, DOWN);
    awaitCondition("True", "PluginDown", starting + "\n" + B_DOWN);
    set(b, HEALTHY);
    set(a, HEALTHY);
    awaitCondition("False", "ResourcesServed", SERVED);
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
  void eachStoppingReleaseRemovesItsLineUntilTheConditionIsGone() {
    NodeCondition a = start("ns/a", LOST);
    NodeCondition b = start("ns/b", DOWN);
    NodeCondition c = start("ns/c", HEALTHY);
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
    start("ns/a", HEALTHY);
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

  @Test
  void aWriteWaitsForItsDelayAndThenHasTheLatestState() {
    Semaphore delaying = new Semaphore(0);
    Semaphore over = new Semaphore(0);
    WriteDelay delay =
        new WriteDelay(
            Duration.ZERO,
            () -> {
              delaying.release();
              over.acquireUninterruptibly();
              return 0;
            });
    NodeCondition condition = start("ns/a", DOWN, delay);
    try {
      await().until(delaying::tryAcquire);
      assertThat(server.conditionHistory()).isEmpty();
      set(condition, LOST);
    } finally {
      over.release(100);
    }

    awaitCondition("True", "ResourceLost", A_LOST);
    assertThat(server.conditionHistory()).hasSize(1);
  }

  private NodeCondition start(String release, Optional<NodeEvent> problem) {
    return start(release, problem, WriteDelay.NONE);
  }

  private NodeCondition start(String release, Optional<NodeEvent> problem, WriteDelay delay) {
    NodeCondition condition =
        new NodeCondition(api, FakeApiServer.NODE, release, watch::view, delay, clock);
    condition.start();
    set(condition, problem);
    return condition;
  }

  private synchronized void set(NodeCondition condition, Optional<NodeEvent> problem) {
    running.put(condition, problem);
    condition.set(problem);
  }

  /** As each watchdog's loop does when the Node changes. */
  private synchronized void setAll() {
    running.forEach(NodeCondition::set);
  }

  private void stop(NodeCondition condition) {
    running.remove(condition);
    condition.close();
  }

  private void awaitCondition(String status, String reason, String message) {
    NodeView.Condition expected = new NodeView.Condition(status, reason, message);
    await()
        .untilAsserted(() -> assertThat(watch.view().orElseThrow().condition()).contains(expected));
  }
}
