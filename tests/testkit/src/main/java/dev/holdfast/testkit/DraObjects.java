package dev.holdfast.testkit;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;

/** The objects of one kind in the {@link FakeApiServer}, and their watches. */
public final class DraObjects {
  final List<BlockingQueue<String>> watches = new CopyOnWriteArrayList<>();
  private final Map<String, Object> objects = new TreeMap<>();
  private final List<String> changes = new ArrayList<>();

  public synchronized void put(Json.Builder object) {
    objects.put(new JsonValue(object).get("metadata", "name").text(), object);
    tell("MODIFIED", object);
  }

  public synchronized void clear() {
    objects.values().forEach(object -> tell("DELETED", object));
    objects.clear();
  }

  synchronized List<Object> list() {
    return List.copyOf(objects.values());
  }

  /** A watch starts with every change so far, so that it misses none since its list. */
  synchronized BlockingQueue<String> watch() {
    BlockingQueue<String> lines = new LinkedBlockingQueue<>(changes);
    watches.add(lines);
    return lines;
  }

  private void tell(String type, Object object) {
    changes.add(Json.compact(Json.object().with("type", type).with("object", object)));
    watches.forEach(lines -> lines.add(changes.getLast()));
  }
}
