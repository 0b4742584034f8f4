package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.Holding;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.pool.Claim;
import dev.holdfast.plugin.pool.Pool;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which resource last offered each piece of hardware. The kubelet keeps its books per
 * resource name, so it would give a moved device to a second pod while the first still has it.
 */
final class Ledger {
  /** Covers the time in which the kubelet, or {@code Allocate}, may still go by the old list. */
  static final Duration QUIET = Duration.ofSeconds(2);

  private record Giver(String resource, String deviceId) {}

  private final Map<String, Set<Giver>> givers = new TreeMap<>();
  private final Holders holders;
  private final Map<Giver, Instant> droppedAt = new HashMap<>();
  private @Nullable Map<String, Set<Giver>> lastOffered;
  private long changes;

  Ledger(Holders holders) {
    this.holders = holders;
  }

  boolean offeredBefore(String hardware, ResourceName pool) {
    return offers(givers, hardware, pool);
  }

  /** For each of these pools, the hardware that it must not offer yet, and why. */
  Map<ResourceName, Map<String, String>> withhold(List<Pool> pools, Instant now) {
    Map<String, Set<Giver>> offered = giversIn(pools);
    Map<Giver, Instant> dropped = new HashMap<>();
    Map<ResourceName, Map<String, String>> withheld = new HashMap<>();
    Answers kubelet = new Answers();
    for (Pool pool : pools) {
      for (Claim claim : pool.claims()) {
        Set<Giver> before = givers.getOrDefault(claim.hardware(), Set.of());
        boolean staying =
            offers(Objects.requireNonNullElse(lastOffered, givers), claim.hardware(), pool.name());
        for (Giver giver : staying ? List.<Giver>of() : List.copyOf(before)) {
          // Pools that overlap on purpose get a warning elsewhere; only a move is held up.
          if (!giver.resource().equals(pool.name().toString())
              && !offered.getOrDefault(claim.hardware(), Set.of()).contains(giver)) {
            Instant since = dropped.computeIfAbsent(giver, _ -> droppedAt.getOrDefault(giver, now));
            Optional<String> why =
                Durations.elapsed(since, QUIET, now)
                    ? kubelet.obstacle(giver)
                    : Optional.of("it has just left " + giver.resource());
            why.ifPresentOrElse(
                reason ->
                    withheld
                        .computeIfAbsent(pool.name(), _ -> new HashMap<>())
                        .put(claim.hardware(), reason),
                () -> changes += before.remove(giver) ? 1 : 0);
          }
        }
      }
    }
    droppedAt.clear();
    droppedAt.putAll(dropped);
    return withheld;
  }

  /** Call it before the pools are published. */
  void record(List<Pool> pools) {
    lastOffered = giversIn(pools);
    lastOffered.forEach((hardware, now) ->
        changes +=
            givers.computeIfAbsent(hardware, _ -> new LinkedHashSet<>()).addAll(now) ? 1 : 0);
  }

  Object toJson() {
    Map<String, Object> json = new TreeMap<>();
    givers.forEach((hardware, list) ->
        json.put(
            hardware,
            list.stream()
                .map(giver -> Json.object("resource", giver.resource(), "id", giver.deviceId()))
                .toList()));
    return json;
  }

  /**
   * Adds to what is known: the pod before this one may have offered more since this one started.
   */
  void merge(JsonValue json) {
    json.fields()
        .forEach((hardware, list) ->
            list.items()
                .forEach(giver ->
                    givers
                        .computeIfAbsent(hardware, _ -> new LinkedHashSet<>())
                        .add(new Giver(giver.get("resource").text(), giver.get("id").text()))));
  }

  long changes() {
    return changes;
  }

  private static boolean offers(Map<String, Set<Giver>> books, String hardware, ResourceName pool) {
    return books.getOrDefault(hardware, Set.of()).stream()
        .anyMatch(giver -> giver.resource().equals(pool.toString()));
  }

  private static Map<String, Set<Giver>> giversIn(List<Pool> pools) {
    Map<String, Set<Giver>> found = new HashMap<>();
    for (Pool pool : pools) {
      for (Claim claim : pool.claims()) {
        claim
            .deviceId()
            .ifPresent(id ->
                found
                    .computeIfAbsent(claim.hardware(), _ -> new LinkedHashSet<>())
                    .add(new Giver(pool.name().toString(), id)));
      }
    }
    return found;
  }

  /** Asks the kubelet at most once per scan, and only if something has moved. */
  private final class Answers {
    private @Nullable List<Holding> holdings;
    private String failure = "";

    Optional<String> obstacle(Giver giver) {
      if (holdings == null) {
        try {
          holdings = holders.list();
        } catch (IOException e) {
          holdings = List.of();
          failure = Text.cause(e);
        }
      }
      if (!failure.isEmpty()) {
        return Optional.of(
            "a pod may hold it as "
                + giver.resource()
                + ", and the kubelet cannot be asked: "
                + failure
                + "; if the kubelet has its own --root-dir, mount its pod-resources folder there");
      }
      return holdings.stream()
          .filter(holding ->
              holding.resource().equals(giver.resource())
                  && holding.ids().contains(giver.deviceId()))
          .findFirst()
          .map(holding -> "the pod " + holding.pod() + " holds it as " + giver.resource());
    }
  }
}
