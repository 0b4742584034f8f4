package dev.holdfast.watchdog.status;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.testkit.ManualClock;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class HttpEndpointsTest {
  private static final String PROBE = "GET /healthz HTTP/1.1\r\nHost: pod\r\n\r\n";
  // The chart's timeoutSeconds.
  private static final int PROBE_TIMEOUT_MILLIS = 5000;

  /** A process of its own, because the JDK's server reads its limits once in a JVM. */
  static final class Server {
    private Server() {}

    public static void main(String[] arguments) throws IOException {
      HttpEndpoints.setJvmWideLimits();
      try (HttpEndpoints endpoints = new HttpEndpoints(0, new StatusStore(new ManualClock()))) {
        System.out.println(endpoints.port());
        var _ = System.in.read();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        PROBE,
        "GET /metr",
        "POST /healthz HTTP/1.1\r\nHost: pod\r\nContent-Length: 10\r\n\r\n"
      })
  void theProbePassesWhileHundredsOfClientsSendOnlyThis(String sent) throws IOException {
    Process server =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-Xmx64m",
                "-XX:ActiveProcessorCount=1",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Server.class.getName())
            .start();
    List<Socket> clients = new ArrayList<>();
    try {
      int port = Integer.parseInt(server.inputReader(UTF_8).readLine());
      while (clients.size() < 600) {
        clients.add(send(port, sent));
        if (clients.size() % 100 == 0) {
          try (Socket probe = send(port, PROBE)) {
            assertThat(
                    new BufferedReader(new InputStreamReader(probe.getInputStream(), UTF_8))
                        .readLine())
                .isEqualTo("HTTP/1.1 200 OK");
          }
        }
      }
    } finally {
      server.destroyForcibly();
      for (Socket client : clients) {
        client.close();
      }
    }
  }

  @Test
  void beyondTheLimitOnlyTheOldestRequestIsEnded() throws InterruptedException {
    RequestThreads threads = new RequestThreads(2);
    Semaphore started = new Semaphore(0);
    CountDownLatch released = new CountDownLatch(1);
    BlockingQueue<String> outcomes = new LinkedBlockingQueue<>();
    for (String name : List.of("a", "b", "c")) {
      threads.execute(() -> {
        started.release();
        try {
          released.await();
          outcomes.add(name + " finished");
        } catch (InterruptedException e) {
          outcomes.add(name + " interrupted");
        }
      });
      started.acquire();
    }
    assertThat(outcomes.take()).isEqualTo("a interrupted");
    released.countDown();
    assertThat(List.of(outcomes.take(), outcomes.take()))
        .containsExactlyInAnyOrder("b finished", "c finished");
  }

  private static Socket send(int port, String text) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setSoTimeout(PROBE_TIMEOUT_MILLIS);
    socket.getOutputStream().write(text.getBytes(UTF_8));
    return socket;
  }
}
