package dev.holdfast.common.boot;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The resources that one installation's plugin served last, with its answers to Allocate. The
 * plugin stores them for holdfast-boot, which reads no config and no hardware.
 */
public record StoredPools(Map<String, List<Offer>> offers) {
  public static final String FILE = "pools.json";

  /** Written when a plugin is stopped, and deleted by the one that serves. */
  public static final String STOPPED = "stopped.json";

  /**
   * Devices that each get the same answer.
   *
   * @param numbered how many IDs from "0" up it has, besides those {@code named}
   * @param numaNode -1 for none
   * @param answer a ContainerAllocateResponse in Base64, as in the kubelet's checkpoint
   * @param deviceInfo the content of the device-info files for Multus, by name
   */
  public record Offer(
      int numbered,
      List<String> named,
      int numaNode,
      String answer,
      Map<String, String> deviceInfo) {
    public Stream<String> ids() {
      return Stream.concat(
          IntStream.range(0, numbered).mapToObj(Integer::toString), named.stream());
    }
  }

  public static StoredPools of(JsonValue json) {
    Map<String, List<Offer>> offers = new TreeMap<>();
    json.fields()
        .forEach((resource, list) ->
            offers.put(resource, list.items().stream().map(StoredPools::offer).toList()));
    return new StoredPools(offers);
  }

  public Object toJson() {
    Json.Builder json = Json.object();
    offers.forEach(
        (resource, list) -> json.with(resource, list.stream().map(StoredPools::toJson).toList()));
    return json;
  }

  private static Object toJson(Offer offer) {
    return Json.object()
        .with("numbered", offer.numbered())
        .with("named", offer.named())
        .with("numaNode", offer.numaNode())
        .with("answer", offer.answer())
        .with("deviceInfo", offer.deviceInfo());
  }

  private static Offer offer(JsonValue json) {
    return new Offer(
        (int) json.get("numbered").number(),
        json.get("named").items().stream().map(JsonValue::text).toList(),
        (int) json.get("numaNode").number(),
        json.get("answer").text(),
        json.get("deviceInfo").textFields());
  }
}
