package dev.holdfast.boot.plan;

import dev.holdfast.common.boot.StoredPools.Offer;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import java.io.IOException;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Answers Allocate from what the plugin answered before the reboot. The kubelet fails a new pod
 * that gets no answer, and cannot be made to wait for one.
 *
 * @param held the answers in the checkpoint, by their IDs. Those of a deleted pod are free again.
 * @param offers the answers that Holdfast's plugin has stored, by ID
 */
public record Answers(Map<Set<String>, String> held, Map<String, Offer> offers) {
  public Optional<ContainerAllocateResponse> answer(List<String> ids) throws IOException {
    if (!ids.isEmpty() && offers.keySet().containsAll(ids)) {
      ContainerAllocateResponse merged = ContainerAllocateResponse.getDefaultInstance();
      for (Offer offer : offersOf(ids)) {
        merged = merge(merged, decode(offer.answer()));
      }
      return Optional.of(merged);
    }
    // Another vendor's answers cannot be split or joined.
    String stored = held.get(Set.copyOf(ids));
    return stored == null ? Optional.empty() : Optional.of(decode(stored));
  }

  /** IDs for which there is a whole answer; none if any will do, or none would. */
  public List<String> prefer(List<String> available, List<String> required, int size) {
    Set<String> free = Set.copyOf(available);
    return held.keySet().stream()
        .filter(ids -> ids.size() == size && free.containsAll(ids) && ids.containsAll(required))
        .findFirst()
        .map(List::copyOf)
        .orElse(List.of());
  }

  /** The device-info files of these IDs, by name. */
  public Map<String, String> deviceInfo(Collection<String> ids) {
    Map<String, String> files = new TreeMap<>();
    offersOf(ids).forEach(offer -> files.putAll(offer.deviceInfo()));
    return files;
  }

  static ContainerAllocateResponse decode(String answer) throws IOException {
    try {
      return ContainerAllocateResponse.parseFrom(Base64.getDecoder().decode(answer));
    } catch (IllegalArgumentException e) {
      throw new IOException("an answer is not Base64");
    }
  }

  private List<Offer> offersOf(Collection<String> ids) {
    return ids.stream().flatMap(id -> Stream.ofNullable(offers.get(id))).distinct().toList();
  }

  /** The kubelet drops repeated nodes and mounts itself. */
  private static ContainerAllocateResponse merge(
      ContainerAllocateResponse first, ContainerAllocateResponse second) {
    return first.toBuilder()
        .mergeFrom(second)
        .putAllEnvs(join(first.getEnvsMap(), second.getEnvsMap()))
        .putAllAnnotations(join(first.getAnnotationsMap(), second.getAnnotationsMap()))
        .build();
  }

  /**
   * Each value in Holdfast's answers is a list with commas, or a JSON object with a key per device.
   */
  private static Map<String, String> join(Map<String, String> first, Map<String, String> second) {
    Map<String, String> joined = new HashMap<>(first);
    second.forEach((key, value) ->
        joined.merge(
            key,
            value,
            (a, b) ->
                a.startsWith("{")
                    ? a.substring(0, a.length() - 1) + "," + b.substring(1)
                    : a + "," + b));
    return joined;
  }
}
