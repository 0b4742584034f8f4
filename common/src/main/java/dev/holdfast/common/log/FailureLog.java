package dev.holdfast.common.log;

import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;

/** Logs a recurring failure when it starts and when it ends, and not at each attempt. */
public final class FailureLog {
  private final Logger log;
  private final AtomicBoolean failing = new AtomicBoolean();

  public FailureLog(Logger log) {
    this.log = log;
  }

  public void failed(String message) {
    if (failing.getAndSet(true)) {
      log.debug("{}", message);
    } else {
      log.warn("{}", message);
    }
  }

  public void recovered(String message) {
    if (failing.getAndSet(false)) {
      log.info("{}", message);
    }
  }
}
