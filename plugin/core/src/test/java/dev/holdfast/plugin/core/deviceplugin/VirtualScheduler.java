package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.testkit.VirtualTime;
import java.time.Duration;
import java.time.Instant;

/** An event loop on the test's own thread, in virtual time. */
public record VirtualScheduler(VirtualTime time) implements Scheduler {
  @Override
  public Instant instant() {
    return time.instant();
  }

  @Override
  public Runnable after(Duration delay, Runnable task) {
    return time.after(delay, task);
  }

  @Override
  public void checkOnLoop() {}
}
