package dev.holdfast.common.text;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Parsed JSON. A missing key returns an empty value, so paths can be chained. */
public record JsonValue(@Nullable Object raw) {
  public static final JsonValue ABSENT = new JsonValue(null);

  public boolean isPresent() {
    return raw != null;
  }

  public JsonValue get(String... path) {
    Object at = raw;
    for (String key : path) {
      at = at instanceof Map<?, ?> map ? map.get(key) : null;
    }
    return new JsonValue(at);
  }

  public Map<String, JsonValue> fields() {
    Map<String, JsonValue> fields = new LinkedHashMap<>();
    if (raw instanceof Map<?, ?> map) {
      map.forEach((key, value) -> fields.put(key.toString(), new JsonValue(value)));
    }
    return fields;
  }

  public Map<String, String> textFields() {
    Map<String, String> texts = new TreeMap<>();
    fields().forEach((key, value) -> texts.put(key, value.text()));
    return texts;
  }

  public List<JsonValue> items() {
    return raw instanceof List<?> list ? list.stream().map(JsonValue::new).toList() : List.of();
  }

  public List<String> textItems() {
    return items().stream().map(JsonValue::text).toList();
  }

  public String text() {
    return raw == null ? "" : raw.toString();
  }

  public long number() {
    return raw instanceof Number number ? number.longValue() : 0;
  }
}
