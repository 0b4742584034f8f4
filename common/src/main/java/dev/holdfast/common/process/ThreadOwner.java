package dev.holdfast.common.process;

import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Lets a class that is not thread-safe assert that only one thread uses it. The check is always on.
 */
public final class ThreadOwner {
  private final AtomicReference<@Nullable Thread> owner = new AtomicReference<>();

  /**
   * Makes the calling thread the owner if there is none.
   *
   * @throws IllegalStateException if another thread is the owner
   */
  public void check() {
    Thread current = Thread.currentThread();
    Thread previous = owner.compareAndExchange(null, current);
    if (previous != null && !previous.equals(current)) {
      throw new IllegalStateException(
          "called on thread \""
              + current.getName()
              + "\", but owned by \""
              + previous.getName()
              + "\"");
    }
  }

  /**
   * Gives up ownership, so that the next thread to call {@link #check} becomes the owner. Only the
   * owner may.
   */
  public void release() {
    check();
    owner.set(null);
  }
}
