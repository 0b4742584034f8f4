package dev.holdfast.plugin.family.sriov;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.text.Json;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Writes nested maps of text byte for byte as Go's encoding/json does. */
final class GoJson {
  private static final Comparator<String> BY_BYTES =
      Comparator.comparing(text -> text.getBytes(UTF_8), Arrays::compareUnsigned);

  private GoJson() {}

  static String write(Object value) {
    if (value instanceof Json.Builder object) {
      return write(object.fields());
    }
    if (!(value instanceof Map<?, ?> map)) {
      return quoted(value.toString());
    }
    Map<String, String> members = new TreeMap<>(BY_BYTES);
    map.forEach((key, member) -> members.put(key.toString(), write(member)));
    StringJoiner object = new StringJoiner(",", "{", "}");
    members.forEach((key, member) -> object.add(quoted(key) + ":" + member));
    return object.toString();
  }

  private static String quoted(String text) {
    return text.codePoints().mapToObj(GoJson::escaped).collect(Collectors.joining("", "\"", "\""));
  }

  private static String escaped(int c) {
    if (Character.getType(c) == Character.SURROGATE) {
      return Character.toString(0xfffd);
    }
    return switch (c) {
      case '"' -> "\\\"";
      case '\\' -> "\\\\";
      case '\b' -> "\\b";
      case '\f' -> "\\f";
      case '\n' -> "\\n";
      case '\r' -> "\\r";
      case '\t' -> "\\t";
      case '<', '>', '&', 0x2028, 0x2029 -> numbered(c);
      default -> c < ' ' ? numbered(c) : Character.toString(c);
    };
  }

  private static String numbered(int c) {
    return "\\u" + HexFormat.of().toHexDigits((char) c);
  }
}
