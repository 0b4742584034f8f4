package dev.holdfast.watchdog.kube;

import java.time.Duration;

/** Sleeps, or in a test advances the clock. */
interface Sleeper {
  void sleep(Duration duration) throws InterruptedException;
}
