package dev.holdfast.common.kubelet;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Reads the kubelet's checkpoint. The kubelet writes it after each Allocate and each list, and
 * reads it back when it starts, so it has every device that a container holds. It is not written
 * when a pod or a stream ends, so it is out of date until the next write.
 */
public final class Checkpoint {
  public static final String FILE = "kubelet_internal_checkpoint";

  /**
   * What one container was given.
   *
   * @param idsByNumaNode has -1 for the IDs on no NUMA node; empty in a format that is not known
   * @param answer the plugin's reply, in Base64
   */
  public record Entry(
      String podUid,
      String container,
      String resource,
      Map<String, List<String>> idsByNumaNode,
      String answer) {
    public List<String> ids() {
      return idsByNumaNode.values().stream().flatMap(List::stream).distinct().toList();
    }
  }

  private static final JsonFactory FACTORY = new JsonFactory();

  private Checkpoint() {}

  public static List<Entry> allocations(Path pluginDir) throws IOException {
    try (JsonParser in = open(pluginDir, "PodDeviceEntries")) {
      List<Entry> entries = new ArrayList<>();
      if (in.currentToken() == JsonToken.START_ARRAY) {
        while (in.nextToken() == JsonToken.START_OBJECT) {
          JsonValue entry = Json.parse(in);
          Map<String, List<String>> ids = new LinkedHashMap<>();
          entry.get("DeviceIDs").fields().forEach((node, list) -> ids.put(node, list.textItems()));
          entries.add(
              new Entry(
                  entry.get("PodUID").text(),
                  entry.get("ContainerName").text(),
                  entry.get("ResourceName").text(),
                  ids,
                  entry.get("AllocResp").text()));
        }
      }
      return entries;
    } catch (JsonProcessingException e) {
      throw new IOException(pluginDir.resolve(FILE) + " is damaged");
    }
  }

  /**
   * The resources that have a healthy device, each with those of its healthy IDs that are among
   * {@code wanted}. All of them could take megabytes.
   */
  public static Map<String, Set<String>> listed(Path pluginDir, Set<String> wanted)
      throws IOException {
    Map<String, Set<String>> listed = new TreeMap<>();
    readRegistered(
        pluginDir,
        _ -> {},
        (name, id) -> {
          Set<String> ids = listed.computeIfAbsent(name, _ -> new HashSet<>());
          if (wanted.contains(id)) {
            ids.add(id);
          }
        });
    return listed;
  }

  /** The number of healthy devices of each resource that the kubelet has not dropped. */
  public static Map<String, Integer> healthyCounts(Path pluginDir) throws IOException {
    Map<String, Integer> counts = new TreeMap<>();
    readRegistered(
        pluginDir, name -> counts.put(name, 0), (name, _) -> counts.merge(name, 1, Integer::sum));
    return counts;
  }

  /** The healthy IDs of each resource that has some. */
  public static Map<String, HealthyIds> healthyIds(Path pluginDir) throws IOException {
    Map<String, HealthyIds> found = new TreeMap<>();
    readRegistered(
        pluginDir, _ -> {}, (name, id) -> found.put(name, HealthyIds.of(name, found).with(id)));
    return found;
  }

  /** The healthy IDs of one resource. */
  public static Set<String> healthyIdsOf(Path pluginDir, String resource) throws IOException {
    Set<String> ids = new HashSet<>();
    readRegistered(
        pluginDir,
        _ -> {},
        (name, id) -> {
          if (name.equals(resource)) {
            ids.add(id);
          }
        });
    return ids;
  }

  private static void readRegistered(
      Path pluginDir, Consumer<String> resource, BiConsumer<String, String> healthyId)
      throws IOException {
    try (JsonParser in = open(pluginDir, "RegisteredDevices")) {
      for (String name = in.nextFieldName(); name != null; name = in.nextFieldName()) {
        resource.accept(name);
        if (in.nextToken() == JsonToken.START_ARRAY) {
          for (String id = in.nextTextValue(); id != null; id = in.nextTextValue()) {
            healthyId.accept(name, id);
          }
        }
      }
    }
  }

  /** Returns a parser that is positioned at the value of this key. */
  private static JsonParser open(Path pluginDir, String key) throws IOException {
    Path file = pluginDir.resolve(FILE);
    JsonParser in = FACTORY.createParser(Files.newInputStream(file));
    try {
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        if (token != JsonToken.FIELD_NAME && key.equals(in.currentName())) {
          return in;
        }
      }
      throw new IOException(file + " has no " + key);
    } catch (IOException e) {
      in.close();
      throw e;
    }
  }
}
