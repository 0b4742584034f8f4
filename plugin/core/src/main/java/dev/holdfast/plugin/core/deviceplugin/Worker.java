package dev.holdfast.plugin.core.deviceplugin;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs blocking calls in order on {@code thread}, and passes their results to the event loop. */
public record Worker(Executor thread, Executor loop) {
  /** Starts with its first task, and drops those that come after a shutdown. */
  public static ExecutorService newThread(String name) {
    return new ThreadPoolExecutor(
        1,
        1,
        0,
        TimeUnit.SECONDS,
        new LinkedBlockingQueue<>(),
        Thread.ofPlatform().name(name).daemon().factory(),
        new ThreadPoolExecutor.DiscardPolicy());
  }

  public <T> void call(Supplier<T> blocking, Consumer<T> onLoop) {
    thread.execute(() -> {
      T result = blocking.get();
      loop.execute(() -> onLoop.accept(result));
    });
  }
}
