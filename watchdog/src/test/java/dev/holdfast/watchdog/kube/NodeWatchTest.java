package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Safeguard;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeWatchTest extends ApiServerFixture {
  private final AtomicInteger changes = new AtomicInteger();

  @BeforeEach
  void watchWithShortTimeouts() throws IOException {
    startWatch(
        connect(new KubeApi.Timeouts(Duration.ofSeconds(1), Duration.ofSeconds(3))),
        changes::incrementAndGet);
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
  void theWatchSurvives(String failure) {
    switch (failure) {
      case "410" -> server.expireWatches();
      case "a half-open connection" -> server.abandonWatches();
      case "token rotation" -> server.rotateToken();
      case "CA rotation" -> server.rotateAuthority();
      default -> assertThat(watch.view().orElseThrow().state()).isEqualTo(NodeView.State.READY);
    }
    server.setAllocatable("rdma/a", "1k");
    await()
        .until(() ->
            watch
                .view()
                .filter(
                    view -> view.isCurrent() && view.allocatable().equals(Map.of("rdma/a", 1000)))
                .isPresent());
    assertThat(server.requests())
        .allMatch(request -> request.contains("fieldSelector=metadata.name=node-1"));
  }

  @Test
  void anOutageMakesTheViewStaleButKeepsItsLabels() {
    server.label("a", "b");
    await().until(() -> !watch.view().orElseThrow().labels().isEmpty());
    server.setDown(true);
    await().until(() -> !watch.view().orElseThrow().isCurrent());
    assertThat(watch.view().orElseThrow().labels()).containsEntry("a", "b");
  }

  @Test
  void aQuietWatchIsRenewedWithoutAnOutage() {
    await()
        .until(() -> server.requests().stream().filter(r -> r.contains("watch=true")).count() >= 3);
    assertThat(changes).as("only the first sight of the Node").hasValue(1);
    assertThat(watch.health()).isEqualTo(new Safeguard.Works());
  }

  @Test
  void aSilentWatchIsAnOutageIfTheNextListFails() {
    server.abandonWatches();
    server.setDown(true);
    await().until(() -> !watch.view().orElseThrow().isCurrent());
    await()
        .until(() -> watch.health() instanceof Safeguard.Fails(String why) && why.contains("503"));
  }

  @Test
  void theWatchWaitsAsLongAsTheServerAsks() {
    server.refuseNext("watch=true", 429, "3");
    long before = System.nanoTime();
    server.expireWatches();
    await().until(() -> watch.health() instanceof Safeguard.Fails);
    await().until(() -> watch.health() instanceof Safeguard.Works);
    assertThat(Duration.ofNanos(System.nanoTime() - before)).isGreaterThan(Duration.ofSeconds(3));
  }

  @Test
  void aFirstListThatFailsOnceIsNoOutage() throws IOException {
    watch.close();
    server.refuseNext("resourceVersion=0", 504, "0");
    AtomicInteger published = new AtomicInteger();
    watch = new NodeWatch(api, FakeApiServer.NODE, published::incrementAndGet);
    watch.start();
    await().until(() -> published.get() > 0 && watch.view().isPresent());
    assertThat(published).as("only the first sight of the Node").hasValue(1);
  }
}
