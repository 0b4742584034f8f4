package dev.holdfast.watchdog.status;

import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.Executor;

/**
 * Gives each HTTP request a virtual thread, so that none waits behind a stalled client. Beyond the
 * limit the oldest request is interrupted, which closes its connection: the newest may be a probe.
 */
final class RequestThreads implements Executor {
  private final int limit;
  private final SequencedSet<Thread> running = new LinkedHashSet<>();

  RequestThreads(int limit) {
    this.limit = limit;
  }

  @Override
  public void execute(Runnable request) {
    Thread.ofVirtual().name("http").start(() -> run(request));
  }

  private void run(Runnable request) {
    // Counted only once it runs, so that a burst cannot end a request that has not started.
    enter();
    try {
      request.run();
    } finally {
      leave();
    }
  }

  private synchronized void enter() {
    running.add(Thread.currentThread());
    if (running.size() > limit) {
      running.removeFirst().interrupt();
    }
  }

  private synchronized void leave() {
    running.remove(Thread.currentThread());
  }
}
