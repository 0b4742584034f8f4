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
    processes = Stream.generate(CpuLoad::start).limit(count).toList();
  }

  @Override
  public void close() {
    processes.forEach(Process::destroy);
  }

  /** The kernel may share the CPU out by session. The timeout is for a JVM that is killed. */
  private static Process start() {
    return Unchecked.get(
        new ProcessBuilder("setsid", "timeout", "600", "sh", "-c", "while :; do :; done")::start);
  }
}
