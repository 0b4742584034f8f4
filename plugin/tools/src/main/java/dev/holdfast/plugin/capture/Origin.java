package dev.holdfast.plugin.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.host.HostFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The node that a capture was taken on, as a file in the capture says.
 *
 * @param hostRoot where that node's root was mounted
 */
record Origin(NodeIdentity node, Path hostRoot) {
  static final String FILE = "holdfast-capture.json";
  private static final int VERSION = 1;

  /** Returns nothing for a directory that is no capture. */
  static Optional<Origin> read(Path directory) throws IOException {
    Optional<String> text = new HostFiles(directory).text(FILE);
    if (text.isEmpty()) {
      return Optional.empty();
    }
    JsonValue json = Json.parse(text.get());
    if (json.get("version").number() != VERSION) {
      throw new IOException(
          "its " + FILE + " is not of version " + VERSION + ", which this Holdfast reads");
    }
    return Optional.of(
        new Origin(
            new NodeIdentity(
                Optional.of(json.get("nodeName")).filter(JsonValue::isPresent).map(JsonValue::text),
                Optional.of(json.get("labels"))
                    .filter(JsonValue::isPresent)
                    .map(JsonValue::textFields)),
            Path.of(json.get("hostRoot").text())));
  }

  Entry entry() {
    Map<String, Object> json =
        new TreeMap<>(Map.of("version", VERSION, "hostRoot", hostRoot.toString()));
    node.name().ifPresent(name -> json.put("nodeName", name));
    node.labels().ifPresent(labels -> json.put("labels", new TreeMap<>(labels)));
    return new Entry.File(new String((Json.compact(json) + "\n").getBytes(UTF_8), ISO_8859_1));
  }
}
