package dev.holdfast.testkit;

import java.util.concurrent.Callable;

/** For fixtures, where any failure is the end of the test. */
public final class Unchecked {
  /** Work that may throw. */
  public interface Work {
    void run() throws Exception;
  }

  private Unchecked() {}

  public static <T> T get(Callable<T> work) {
    try {
      return work.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      if (e instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw new IllegalStateException(e);
    }
  }

  public static void run(Work work) {
    var _ =
        get(() -> {
          work.run();
          return true;
        });
  }
}
