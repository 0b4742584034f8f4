package dev.holdfast.plugin.core.reboot;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.deviceplugin.AnswerCodec;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.AnswerPart.Rule;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The resources that one installation's plugin served last, with its answers to Allocate. The
 * plugin stores them for holdfast-boot, which reads no config and no hardware.
 */
public record StoredPools(Map<String, List<Offer>> offers) {
  public static final String FILE = "pools.json";

  /** Has the UID of the pod that served last, under the key "uid". */
  public static final String POD = "pod.json";

  /** Written when a plugin is stopped, and deleted by the one that serves. */
  public static final String STOPPED = "stopped.json";

  private static final Logger LOG = LoggerFactory.getLogger(StoredPools.class);

  /**
   * Devices that each add the same to an answer.
   *
   * @param numbered how many IDs from "0" up it has, besides those {@code named}
   * @param numaNode -1 for none
   * @param alone whether the part is known to be right only for a container with one device
   * @param deviceInfo the content of the device-info files for Multus, by name
   */
  public record Offer(
      int numbered,
      List<String> named,
      int numaNode,
      AnswerPart part,
      boolean alone,
      Map<String, String> deviceInfo) {
    public Stream<String> ids() {
      return Stream.concat(
          IntStream.range(0, numbered).mapToObj(Integer::toString), named.stream());
    }

    Offer named(List<String> ids) {
      return new Offer(numbered, ids, numaNode, part, alone, deviceInfo);
    }
  }

  /** Leaves out an offer that is damaged. */
  public static StoredPools of(JsonValue json) {
    Map<String, List<Offer>> offers = new TreeMap<>();
    json.fields()
        .forEach((resource, list) ->
            offers.put(
                resource, list.items().stream().flatMap(each -> offer(each).stream()).toList()));
    return new StoredPools(offers);
  }

  public Object toJson() {
    Json.Builder json = Json.object();
    offers.forEach(
        (resource, list) -> json.with(resource, list.stream().map(StoredPools::toJson).toList()));
    return json;
  }

  private static Object toJson(Offer offer) {
    AnswerPart part = offer.part();
    return Json.object()
        .with("numbered", offer.numbered())
        .with("named", offer.named())
        .with("numaNode", offer.numaNode())
        .with("answer", AnswerCodec.toBase64(part.answer()))
        .with("rules", new TreeMap<>(part.rules()))
        .with(
            "numberedNodes",
            AnswerCodec.toBase64(ContainerAllocation.EMPTY.withDevices(part.numberedNodes())))
        .with("rank", part.rank())
        .with("alone", offer.alone())
        .with("deviceInfo", offer.deviceInfo());
  }

  private static Optional<Offer> offer(JsonValue json) {
    try {
      ContainerAllocation answer = AnswerCodec.fromBase64(json.get("answer").text(), "it");
      List<DeviceNode> numbered =
          AnswerCodec.fromBase64(json.get("numberedNodes").text(), "it").devices();
      return Optional.of(
          new Offer(
              (int) json.get("numbered").number(),
              json.get("named").textItems(),
              (int) json.get("numaNode").number(),
              new AnswerPart(
                  answer,
                  rules(json.get("rules"), answer),
                  numbered,
                  (int) json.get("rank").number()),
              Objects.equals(json.get("alone").raw(), true),
              json.get("deviceInfo").textFields()));
    } catch (IOException | IllegalArgumentException e) {
      LOG.warn("Carrying on without a damaged answer in {}: {}", FILE, Text.cause(e));
      return Optional.empty();
    }
  }

  /** The first release stored no rules. Its variables were all lists or JSON objects. */
  private static Map<String, Rule> rules(JsonValue stored, ContainerAllocation answer) {
    Map<String, Rule> rules = new HashMap<>();
    stored.textFields().forEach((name, rule) -> rules.put(name, Rule.valueOf(rule)));
    if (!stored.isPresent()) {
      answer
          .envs()
          .forEach((name, value) ->
              rules.put(name, value.startsWith("{") ? Rule.JSON_OBJECT : Rule.LIST));
    }
    return rules;
  }
}
