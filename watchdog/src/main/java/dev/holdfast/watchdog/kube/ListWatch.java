package dev.holdfast.watchdog.kube;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Lists and watches the objects of one kind, from a thread of its own. */
final class ListWatch<T> implements AutoCloseable {
  /** Is called on the watch's thread. */
  interface Listener<T> {
    /** All the objects, after a list or a change. */
    void onObjects(List<T> objects);

    /** Changes may go unseen until the next {@link #onObjects}. */
    void onFailure(ApiFailure failure);
  }

  private static final int GONE = 410;
  // A server that ends every watch at once is failing, however cleanly it does so.
  private static final Duration SHORTEST_WATCH = Duration.ofSeconds(1);

  private final KubeApi api;
  private final String path;
  private final String selector;
  private final Function<JsonValue, T> reader;
  private final Listener<T> listener;
  private final InstantSource clock = new MonotonicClock();
  private final Backoff backoff = new Backoff();
  private final Map<String, T> objects = new TreeMap<>();
  private final Thread thread;
  private String version = "";

  /** Only what {@code reader} returns is kept of an object. */
  ListWatch(
      KubeApi api,
      String path,
      String fieldSelector,
      Function<JsonValue, T> reader,
      Listener<T> listener) {
    this.api = api;
    this.path = path;
    this.selector = fieldSelector;
    this.reader = reader;
    this.listener = listener;
    String name = "watch-" + path.substring(path.lastIndexOf('/') + 1);
    this.thread = Thread.ofPlatform().name(name).daemon().unstarted(this::run);
  }

  void start() {
    thread.start();
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private void run() {
    boolean hasSecondTry = true;
    try {
      while (!thread.isInterrupted()) {
        try {
          listThenWatch();
        } catch (ApiFailure e) {
          // A JVM that starts on a busy node can spend the first list's timeout on loading TLS.
          boolean isSlowStart = hasSecondTry && version.isEmpty() && e.isTransient();
          // After 410 the list is simply due again; anything else means that changes may go unseen.
          if (e.code() != GONE && !isSlowStart && !thread.isInterrupted()) {
            listener.onFailure(e);
          }
          hasSecondTry = false;
          Thread.sleep(backoff.step(e));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns when the watch falls silent: the next list tells a quiet cluster from an outage. */
  private void listThenWatch() throws ApiFailure, InterruptedException {
    // Version 0 is served from the API server's cache, and spares etcd.
    JsonValue list = api.get(path, Map.of("fieldSelector", selector, "resourceVersion", "0"));
    version = list.get("metadata", "resourceVersion").text();
    objects.clear();
    list.get("items").items().forEach(object -> objects.put(name(object), reader.apply(object)));
    listener.onObjects(List.copyOf(objects.values()));
    while (true) {
      Instant started = clock.instant();
      KubeApi.WatchEnd end = api.watch(path, selector, version, this::onChange);
      if (Durations.elapsed(started, SHORTEST_WATCH, clock.instant())) {
        backoff.reset();
      }
      if (end == KubeApi.WatchEnd.SILENT) {
        return;
      }
      Thread.sleep(backoff.step());
    }
  }

  private void onChange(KubeApi.Change change) {
    backoff.reset();
    version = change.object().get("metadata", "resourceVersion").text();
    if (change.type().equals("BOOKMARK")) {
      return;
    }
    if (change.type().equals("DELETED")) {
      objects.remove(name(change.object()));
    } else {
      objects.put(name(change.object()), reader.apply(change.object()));
    }
    listener.onObjects(List.copyOf(objects.values()));
  }

  private static String name(JsonValue object) {
    return object.get("metadata", "name").text();
  }
}
