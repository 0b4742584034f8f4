package dev.holdfast.e2e.lab;

import dev.holdfast.testkit.Unchecked;
import java.util.List;
import java.util.stream.Stream;

/** Busy processes that leave the lab's nodes short of CPU. */
public final class CpuLoad implements AutoCloseable {
  private static final int PER_CORE = 8;

  private final List<Process> processes;

  public CpuLoad() {
    this(PER_CORE * Runtime.getRuntime().availableProcessors());
  }

  public CpuLoad(int count) {
    this(count, 1);
  }

  /** Each process has this {@link CpuWeight}. */
  public CpuLoad(int count, double weight) {
    processes = Stream.generate(() -> start(weight)).limit(count).toList();
  }

  @Override
  public void close() {
    processes.forEach(Process::destroy);
  }

  /** The kernel may share the CPU out by session. The timeout is for a JVM that is killed. */
  private static Process start(double weight) {
    // It sets its own weight, because until setsid has run it is still in this JVM's session.
    String script =
        "echo " + CpuWeight.nice(weight) + " >/proc/self/autogroup; while :; do :; done";
    return Unchecked.get(new ProcessBuilder("setsid", "timeout", "600", "sh", "-c", script)::start);
  }
}
