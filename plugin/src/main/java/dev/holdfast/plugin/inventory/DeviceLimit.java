package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.PoolDefinition.Countable;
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
import java.util.function.Supplier;

/**
 * Keeps a node's pools within {@link Limits#DEVICES}. A pool keeps the share that it was given, so
 * that only a new or a growing pool can be refused.
 */
final class DeviceLimit {
  /**
   * A pool that asks for a share.
   *
   * @param weight what its devices count as against the limit
   * @param pool to be called only once it is admitted, as a {@link Countable} is not yet discovered
   */
  private record Request(
      PoolDefinition definition, long devices, long weight, Supplier<Pool> pool) {
    String name() {
      return definition.name().toString();
    }

    Share share() {
      return new Share(Fingerprint.of(definition.fingerprint()), weight);
    }
  }

  private record Share(String fingerprint, long weight) {}

  private Map<String, Share> shares = new TreeMap<>();
  private Map<ResourceName, PoolDefinition> admitted = Map.of();

  /**
   * Returns the pools in the order of their definitions. A refused one has an error, and is empty
   * unless this process has admitted an earlier version of it.
   */
  List<Pool> discover(
      List<PoolDefinition> definitions, HostView host, Function<PoolDefinition, Pool> discovery) {
    List<Request> requests =
        definitions.stream().map(definition -> request(definition, host, discovery)).toList();
    Map<ResourceName, Pool> refusals = assignShares(requests);
    Map<ResourceName, PoolDefinition> previous = admitted;
    admitted = new HashMap<>();
    List<Pool> pools = new ArrayList<>();
    for (Request request : requests) {
      ResourceName name = request.definition().name();
      Pool refusal = refusals.get(name);
      if (refusal == null) {
        pools.add(admit(request));
      } else {
        pools.add(
            Optional.ofNullable(previous.get(name))
                .map(old -> request(old, host, discovery))
                .filter(this::fitsItsShare)
                .map(old -> admit(old).withProblems(refusal.report().problems()))
                .orElse(refusal));
      }
    }
    return pools;
  }

  private Pool admit(Request request) {
    admitted.put(request.definition().name(), request.definition());
    return request.pool().get();
  }

  private static Request request(
      PoolDefinition definition, HostView host, Function<PoolDefinition, Pool> discovery) {
    if (definition instanceof Countable countable) {
      Countable.Count count = countable.count(host);
      long weight =
          count.devices() * Limits.GENERIC_DEVICE_WEIGHT
              + count.paths() * Limits.GENERIC_PATH_WEIGHT;
      return new Request(definition, count.devices(), weight, () -> discovery.apply(definition));
    }
    Pool pool = discovery.apply(definition);
    long devices = pool.devices().size();
    int perDevice = Math.ceilDiv(definition.name().toString().length(), Limits.NAME_CHARACTERS);
    return new Request(definition, devices, devices * perDevice, () -> pool);
  }

  private boolean fitsItsShare(Request request) {
    Share share = shares.get(request.name());
    return request.weight() <= (share == null ? Limits.SMALL_POOL : share.weight());
  }

  /** Loads the shares of an earlier process. They win, as its pools are the ones in use. */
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

  /** Returns the shares that the pools had, less what an edit has given up. */
  private Map<String, Share> keptShares(List<Request> requests) {
    Map<String, Share> kept = new TreeMap<>();
    for (Request request : requests) {
      Share old = shares.get(request.name());
      if (old != null) {
        Share wanted = request.share();
        // Under the same config, devices that have vanished stay in the list as Unhealthy.
        boolean edited = !wanted.fingerprint().equals(old.fingerprint());
        Share share = edited && wanted.weight() <= old.weight() ? wanted : old;
        if (share.weight() > Limits.SMALL_POOL && total(kept) + share.weight() <= Limits.DEVICES) {
          kept.put(request.name(), share);
        }
      }
    }
    return kept;
  }

  /** Grants what there is room for, and returns an empty pool with an error for each refusal. */
  private Map<ResourceName, Pool> assignShares(List<Request> requests) {
    shares = keptShares(requests);
    // Among new pools the smallest go first, so that as few as possible are refused.
    Comparator<Request> newLast =
        Comparator.comparing(request -> !shares.containsKey(request.name()));
    List<Request> large =
        requests.stream()
            .filter(request -> request.weight() > Limits.SMALL_POOL)
            .sorted(newLast.thenComparingLong(Request::weight))
            .toList();
    Map<ResourceName, Pool> refusals = new HashMap<>();
    for (Request request : large) {
      long own = shares.containsKey(request.name()) ? shares.get(request.name()).weight() : 0;
      long others = total(shares) - own;
      if (others + request.weight() > Limits.DEVICES) {
        refusals.put(request.definition().name(), refused(request, others));
      } else if (request.weight() > own) {
        shares.put(request.name(), request.share());
      }
    }
    return refusals;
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
