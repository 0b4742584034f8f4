package dev.holdfast.watchdog.observe;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads the kubelet's checkpoint, which is written at each list and not when a stream ends. So
 * healthy devices there, and none in the kubelet's memory, mean a lost plugin and not sick
 * hardware.
 */
final class Checkpoint {
  private Checkpoint() {}

  /**
   * The resources with a healthy device; empty if the file, which is the kubelet's own affair,
   * cannot be read.
   */
  static Optional<Set<String>> healthyResources(Path pluginDir) {
    try (JsonParser in =
        new JsonFactory().createParser(pluginDir.resolve("kubelet_internal_checkpoint").toFile())) {
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        if (token == JsonToken.START_OBJECT && "RegisteredDevices".equals(in.currentName())) {
          return Optional.of(nonEmpty(in));
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static Set<String> nonEmpty(JsonParser in) throws IOException {
    Set<String> resources = new TreeSet<>();
    for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
      if (in.nextToken() == JsonToken.START_ARRAY) {
        while (in.nextToken() != JsonToken.END_ARRAY) {
          resources.add(name);
        }
      }
    }
    return resources;
  }
}
