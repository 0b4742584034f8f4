package dev.holdfast.plugin.inventory;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.family.Countable;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Pool;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Keeps a node's pools within {@link Limits#DEVICES}. A pool keeps the share that it was given, so
 * that only a new or a growing pool can be refused.
 */
final class DeviceLimit {
  /** {@code weight} is what the devices count as against the limit. */
  private record Request(PoolDefinition definition, long devices, long weight) {
    String name() {
      return definition.name().toString();
    }
  }

  private record Share(String fingerprint, long weight) {}

  private Map<String, Share> shares = new TreeMap<>();
  private Map<ResourceName, PoolDefinition> admitted = Map.of();

  /**
   * Gives the pools in the order of their definitions. A refused one has an error, and is empty
   * unless this process has admitted an earlier version of it.
   */
  List<Pool> discover(
      List<PoolDefinition> definitions, HostView host, Function<PoolDefinition, Pool> discovery) {
    Map<ResourceName, Pool> pools = new HashMap<>();
    List<Request> requests =
        definitions.stream()
            .map(definition -> request(definition, host, discovery, pools))
            .toList();
    Map<ResourceName, Pool> refusals = refusals(requests);
    Map<ResourceName, PoolDefinition> serving = new HashMap<>();
    List<Pool> found = new ArrayList<>();
    for (PoolDefinition definition : definitions) {
      Pool refusal = refusals.get(definition.name());
      Optional<PoolDefinition> version =
          refusal == null
              ? Optional.of(definition)
              : Optional.ofNullable(admitted.get(definition.name()))
                  .filter(old -> fitsItsShare(request(old, host, discovery, pools)));
      version.ifPresent(chosen -> serving.put(chosen.name(), chosen));
      Optional<Pool> pool =
          version.map(chosen -> pools.computeIfAbsent(chosen.name(), _ -> discovery.apply(chosen)));
      found.add(
          refusal == null
              ? pool.orElseThrow()
              : pool.map(old -> old.withProblems(refusal.problems())).orElse(refusal));
    }
    admitted = serving;
    return found;
  }

  /** A pool that must be discovered to be counted is left in {@code pools}. */
  private static Request request(
      PoolDefinition definition,
      HostView host,
      Function<PoolDefinition, Pool> discovery,
      Map<ResourceName, Pool> pools) {
    if (definition instanceof Countable countable) {
      Countable.Count count = countable.count(host);
      pools.remove(definition.name());
      return new Request(
          definition,
          count.devices(),
          count.devices() * Limits.GENERIC_DEVICE_WEIGHT
              + count.paths() * Limits.GENERIC_PATH_WEIGHT);
    }
    Pool pool = discovery.apply(definition);
    pools.put(definition.name(), pool);
    long devices = pool.devices().size();
    int perDevice = Math.ceilDiv(definition.name().toString().length(), Limits.NAME_CHARACTERS);
    return new Request(definition, devices, devices * perDevice);
  }

  private boolean fitsItsShare(Request request) {
    Share share = shares.get(request.name());
    return request.weight() <= (share == null ? Limits.SMALL_POOL : share.weight());
  }

  /** Takes in the shares of an earlier process. They win, as its pools are the ones in use. */
  void merge(JsonValue json) {
    Map<String, Share> stored = new TreeMap<>();
    json.fields()
        .forEach((name, share) ->
            stored.put(
                name, new Share(share.get("fingerprint").text(), share.get("weight").number())));
    shares = stored.isEmpty() ? shares : stored;
  }

  Object toJson() {
    Map<String, Object> json = new TreeMap<>();
    shares.forEach((name, share) ->
        json.put(
            name,
            Json.object().with("fingerprint", share.fingerprint()).with("weight", share.weight())));
    return json;
  }

  private Map<ResourceName, Pool> refusals(List<Request> requests) {
    Map<String, Share> next = new TreeMap<>();
    for (Request request : requests) {
      Share old = shares.get(request.name());
      if (old != null) {
        // Under the same config, devices that have vanished stay in the list as Unhealthy.
        Share kept =
            request.weight() > old.weight() || old.fingerprint().equals(fingerprint(request))
                ? old
                : new Share(fingerprint(request), request.weight());
        if (kept.weight() > Limits.SMALL_POOL && total(next) + kept.weight() <= Limits.DEVICES) {
          next.put(request.name(), kept);
        }
      }
    }
    Map<ResourceName, Pool> refusals = new HashMap<>();
    // Among new pools the smallest go first, so that as few as possible are refused.
    for (Request request :
        requests.stream()
            .filter(request -> request.weight() > Limits.SMALL_POOL)
            .sorted(
                Comparator.comparing((Request request) -> !next.containsKey(request.name()))
                    .thenComparingLong(Request::weight))
            .toList()) {
      long own = next.containsKey(request.name()) ? next.get(request.name()).weight() : 0;
      long others = total(next) - own;
      if (others + request.weight() > Limits.DEVICES) {
        refusals.put(request.definition().name(), refused(request, others));
      } else if (request.weight() > own) {
        next.put(request.name(), new Share(fingerprint(request), request.weight()));
      }
    }
    shares = next;
    return refusals;
  }

  private static String fingerprint(Request request) {
    return Fingerprint.of(request.definition().fingerprint());
  }

  private static long total(Map<String, Share> shares) {
    return shares.values().stream().mapToLong(Share::weight).sum();
  }

  private static Pool refused(Request request, long others) {
    PoolBuilder pool = new PoolBuilder(request.definition());
    pool.error(
        "found "
            + request.devices()
            + " devices"
            + (request.weight() == request.devices() ? "" : ", which count as " + request.weight())
            + "; other pools have "
            + others
            + " of the "
            + Limits.DEVICES
            + " that a node may have, so lower rdmaHcaMax or count, or list fewer cpus, in this"
            + " pool or another");
    return pool.build();
  }
}
