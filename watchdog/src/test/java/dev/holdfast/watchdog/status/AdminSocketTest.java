package dev.holdfast.watchdog.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.watchdog.status.AdminSocket.Reply;
import dev.holdfast.watchdog.status.AdminSocket.Timeouts;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(20)
class AdminSocketTest {
  private static final Duration SHORT = Duration.ofMillis(200);
  private static final Duration LONG = Duration.ofMinutes(5);

  private final Semaphore entered = new Semaphore(0);
  private final CountDownLatch released = new CountDownLatch(1);
  private Path path;

  @BeforeEach
  void choosePath(@TempDir Path directory) {
    path = directory.resolve("a.sock");
  }

  @AfterEach
  void release() {
    released.countDown();
  }

  @Test
  void silentClientsHoldUpNobody() throws IOException {
    try (AdminSocket _ = listen(LONG, LONG, LONG);
        SocketChannel _ = connect();
        SocketChannel _ = connect()) {
      String large = "ü".repeat(400);
      assertThat(AdminSocket.ask(path, large)).isEqualTo(new Reply(0, large.repeat(1000)));
    }
  }

  @Test
  void aSilentClientIsDisconnected() throws IOException {
    try (AdminSocket _ = listen(SHORT, LONG, LONG);
        SocketChannel silent = connect()) {
      assertThat(silent.read(ByteBuffer.allocate(1))).isEqualTo(-1);
    }
  }

  @Test
  void aClientThatAsksNothingIsTheHookAndCausesNoWork() throws IOException {
    Semaphore hookSeen = new Semaphore(0);
    try (AdminSocket _ =
            new AdminSocket(
                path,
                _ -> {
                  entered.release();
                  return new Reply(0, "a status");
                },
                hookSeen::release);
        SocketChannel probe = connect()) {
      probe.shutdownOutput();
      assertThat(probe.read(ByteBuffer.allocate(1))).isEqualTo(-1);
      assertThat(entered.availablePermits()).isZero();
      AdminSocket.ask(path, "status text");
      assertThat(hookSeen.availablePermits()).isOne();
    }
  }

  @Test
  void aRequestIsRefusedOnlyWhenEveryHandlerIsBusy() throws Exception {
    try (AdminSocket _ = listen(LONG, SHORT, LONG)) {
      Future<Reply> first = askSlowly();
      assertThat(AdminSocket.ask(path, "quick").status()).isZero();
      for (int i = 1; i < AdminSocket.MAX_HANDLERS; i++) {
        var _ = askSlowly();
      }
      assertThat(AdminSocket.ask(path, "quick"))
          .isEqualTo(new Reply(1, "The watchdog is busy with other commands. Try again."));
      released.countDown();
      assertThat(first.get().status()).isZero();
    }
  }

  @Test
  void aStuckHandlerTimesOutAndFreesItsSlot() throws IOException {
    try (AdminSocket _ = listen(LONG, LONG, SHORT)) {
      for (int i = 0; i <= AdminSocket.MAX_HANDLERS; i++) {
        assertThat(AdminSocket.ask(path, "slow"))
            .isEqualTo(new Reply(1, "The watchdog could not answer: timed out after 200ms."));
      }
    }
  }

  @Test
  void theCommandGivesUpOnAFrozenWatchdog() throws IOException {
    try (ServerSocketChannel frozen = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      frozen.bind(UnixDomainSocketAddress.of(path));
      assertThatThrownBy(() -> AdminSocket.ask(path, "quick", SHORT))
          .isInstanceOf(IOException.class)
          .hasMessageContaining("timed out");
    }
  }

  private AdminSocket listen(Duration transfer, Duration queue, Duration handler)
      throws IOException {
    return new AdminSocket(path, this::answer, () -> {}, new Timeouts(transfer, queue, handler));
  }

  private Reply answer(String request) {
    if (request.equals("slow")) {
      entered.release();
      try {
        released.await();
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }
    return new Reply(0, request.repeat(1000));
  }

  private SocketChannel connect() throws IOException {
    return SocketChannel.open(UnixDomainSocketAddress.of(path));
  }

  private Future<Reply> askSlowly() throws InterruptedException {
    FutureTask<Reply> reply = new FutureTask<>(() -> AdminSocket.ask(path, "slow"));
    Thread.ofVirtual().start(reply);
    entered.acquire();
    return reply;
  }
}
