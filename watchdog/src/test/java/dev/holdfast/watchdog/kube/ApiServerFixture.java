package dev.holdfast.watchdog.kube;

import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.ManualClock;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Gives each test its own fake API server, and the official client connected to it over TLS. The
 * tests mostly wait for production's back-off, so they run concurrently.
 */
@Execution(ExecutionMode.CONCURRENT)
abstract class ApiServerFixture {
  final ManualClock clock = new ManualClock();
  FakeApiServer server;
  KubeApi api;
  NodeWatch watch;
  private Path account;

  @BeforeEach
  void startServer(@TempDir Path directory) throws IOException {
    KubeApi.disableTypedModels();
    account = directory;
    server = new FakeApiServer(account);
    api = connect(KubeApi.Timeouts.DEFAULT);
  }

  @AfterEach
  void stopServer() {
    if (watch != null) {
      watch.close();
    }
    server.close();
  }

  KubeApi connect(KubeApi.Timeouts timeouts) throws IOException {
    String url = "https://127.0.0.1:" + server.variables().get("KUBERNETES_SERVICE_PORT");
    return new KubeApi(new KubeApi.Address(url, account), timeouts);
  }

  void startWatch(KubeApi client, Runnable changed) {
    watch = new NodeWatch(client, FakeApiServer.NODE, changed);
    watch.start();
    await().until(() -> server.openWatches() == 1);
  }

  static ConditionFactory await() {
    return Awaitility.await().dontCatchUncaughtExceptions().atMost(Duration.ofSeconds(30));
  }
}
