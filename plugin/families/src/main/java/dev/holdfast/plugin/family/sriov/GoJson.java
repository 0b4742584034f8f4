package dev.holdfast.plugin.family.sriov;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonpCharacterEscapes;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;

/** Writes nested maps of text byte for byte as Go's encoding/json does. */
final class GoJson {
  private static final Comparator<String> BY_BYTES =
      Comparator.comparing(text -> text.getBytes(UTF_8), Arrays::compareUnsigned);
  private static final JsonFactory FACTORY =
      new JsonFactoryBuilder()
          .characterEscapes(new HtmlEscapes())
          .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
          .build();

  private GoJson() {}

  static String write(Map<String, ?> object) throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(text)) {
      write(object, out);
    }
    return text.toString();
  }

  private static void write(Object value, JsonGenerator out) throws IOException {
    if (!(value instanceof Map<?, ?> map)) {
      out.writeString(wellFormed(value.toString()));
      return;
    }
    Map<String, Object> sorted = new TreeMap<>(BY_BYTES);
    map.forEach((key, member) -> sorted.put(key.toString(), member));
    out.writeStartObject();
    for (Map.Entry<String, Object> member : sorted.entrySet()) {
      out.writeFieldName(wellFormed(member.getKey()));
      write(member.getValue(), out);
    }
    out.writeEndObject();
  }

  /** Go reads an unpaired surrogate as the replacement character. */
  private static String wellFormed(String text) {
    return text.replaceAll("\\p{Cs}", Character.toString(0xfffd));
  }

  /** Go escapes U+2028 and U+2029, as JSONP does, and also what is special in HTML. */
  private static final class HtmlEscapes extends JsonpCharacterEscapes {
    @Override
    public int[] getEscapeCodesForAscii() {
      int[] codes = standardAsciiEscapesForJSON();
      "<>&".chars().forEach(c -> codes[c] = ESCAPE_STANDARD);
      return codes;
    }
  }
}
