package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Targets;
import dev.holdfast.plugin.core.model.Targets.Target;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Finds the stored answers that are stale. The kubelet calls Allocate once, and reuses the answer
 * each time that it starts the container. So this records what was behind each name in an answer
 * when it was first seen, and compares that with the host at every scan. A change of the config
 * alone therefore makes no answer stale.
 */
final class StoredAnswers {
  /** {@code mayReturn} is true if the hardware is only gone. */
  record Fault(String why, boolean mayReturn) {}

  /**
   * What one check has found.
   *
   * @param inherited the holders of a shared pool whose answer came from an earlier version of
   *     Holdfast, or from the replaced plugin
   * @param formerNodes the nodes to which a container's links and CDI names no longer lead. It has
   *     them until it restarts, and the kubelet does not tell when that is
   */
  record Findings(
      Map<Held, Fault> stale, Set<Held> inherited, Map<Held, Set<String>> formerNodes) {}

  /**
   * What is recorded of one container's answer.
   *
   * @param devices by each name in the answer, what it led to; a name is absent until that is known
   * @param reached by boot ID, the nodes to which its links and CDI names have led in that boot
   */
  private record Seen(
      Map<String, Set<String>> devices, Map<String, Set<String>> reached, boolean inherited) {}

  /** The pools and the host as of one scan. */
  private record Scan(Map<ResourceName, List<Grant>> grants, Targets targets) {
    boolean gives(ResourceName pool, Held held, String name) {
      return grants.getOrDefault(pool, List.of()).stream()
          .anyMatch(grant -> grant.hardware().contains(name) && grant.comesWith(held.ids()));
    }
  }

  private final Storage file;

  /** By resource and then by container. */
  private final Map<String, Map<String, Seen>> seen = new TreeMap<>();

  /** The resources whose pods may have their answers from a program that recorded nothing. */
  private final Set<String> unrecorded = new HashSet<>();

  /** The pods that the check after a reboot in format version 1 had not passed. */
  private final Set<String> unverified = new HashSet<>();

  private final WithdrawnGrants withdrawn = new WithdrawnGrants();
  private Scan previous = new Scan(Map.of(), Targets.NONE);
  private boolean besideOldPod;
  private boolean unsaved;

  StoredAnswers(Storage file, Storage rebootFile) {
    this.file = file;
    if (!file.read().isPresent()) {
      rebootFile
          .read()
          .get("unverified")
          .fields()
          .values()
          .forEach(uids -> uids.items().forEach(uid -> unverified.add(uid.text())));
    }
  }

  /** Returns the stale answers among those of these pools, and of the pools that were served. */
  Findings check(List<Pool> pools, Records records, Targets targets, Instant now) {
    List<Held> held = records.held();
    Scan scan =
        new Scan(pools.stream().collect(Collectors.toMap(Pool::name, Pool::grants)), targets);
    previous
        .grants()
        .forEach((pool, grants) ->
            withdrawn.record(
                pool,
                grants,
                previous.targets(),
                scan.grants().getOrDefault(pool, List.of()),
                now));
    besideOldPod |= !records.ownsNode();
    Map<Held, Fault> faults = new LinkedHashMap<>();
    for (Pool pool : pools) {
      String resource = pool.name().toString();
      if (seen.putIfAbsent(resource, new TreeMap<>()) == null) {
        unrecorded.add(resource);
        unsaved = true;
      }
      for (Held each : held.stream().filter(one -> one.isOf(pool.name())).toList()) {
        fault(pool, each, record(pool, each, scan), targets)
            .ifPresent(why -> faults.put(each, why));
      }
    }
    for (Held each : held.stream().filter(one -> seen.containsKey(one.resource())).toList()) {
      ResourceName name = ResourceName.parse(each.resource());
      // Another plugin may have given any later answers under a name that has been withdrawn.
      boolean own =
          seen.getOrDefault(each.resource(), Map.of()).containsKey(each.key())
              || previous.grants().containsKey(name);
      if (own && !scan.grants().containsKey(name)) {
        Pool empty = Pool.empty(name);
        fault(empty, each, record(empty, each, scan), targets)
            .ifPresent(why -> faults.put(each, why));
      }
    }
    Set<Held> inherited = new HashSet<>();
    Map<Held, Set<String>> formerNodes = new HashMap<>();
    for (Held each : held) {
      Seen record = seen.getOrDefault(each.resource(), Map.of()).get(each.key());
      if (record != null) {
        formerNodes.put(each, formerNodes(each, record, scan));
        if (record.inherited() && !faults.containsKey(each)) {
          inherited.add(each);
        }
      }
    }
    if (records.failure().isEmpty()) {
      forgetEnded(pools, held);
      withdrawn.forgetOld(now);
    }
    previous = scan;
    if (records.ownsNode()) {
      besideOldPod = false;
      unrecorded.clear();
    }
    return new Findings(faults, inherited, formerNodes);
  }

  private Set<String> formerNodes(Held held, Seen record, Scan scan) {
    Set<String> now = new HashSet<>();
    held.nodes().stream()
        .map(node -> scan.targets().of(node.hostPath()))
        .filter(Target::exists)
        .forEach(target -> now.addAll(target.nodes()));
    List<String> names = held.hardware().toList();
    for (Grant grant : scan.grants().getOrDefault(ResourceName.parse(held.resource()), List.of())) {
      if (grant.kind() == Grant.Kind.SHARED && grant.isPoolWide() && names.contains(grant.name())) {
        now.addAll(grant.hardware());
      }
    }
    now.removeAll(names);
    String boot = scan.targets().bootId();
    if (!boot.isEmpty() && !now.isEmpty()) {
      record.reached().keySet().retainAll(Set.of(boot));
      unsaved |= record.reached().computeIfAbsent(boot, _ -> new TreeSet<>()).addAll(now);
    }
    Set<String> former = new HashSet<>(record.reached().getOrDefault(boot, Set.of()));
    // A CDI name's present nodes count as held through its adapter, and a link's through the link.
    former.removeAll(now);
    return former;
  }

  /** Adds what is stored. The pod that served until now has seen the answers first. */
  void load() {
    file.read()
        .fields()
        .forEach((resource, containers) -> {
          Map<String, Seen> known = seen.computeIfAbsent(resource, _ -> new TreeMap<>());
          containers.fields().forEach((key, json) -> known.put(key, fromJson(json)));
          unrecorded.remove(resource);
        });
    unsaved = true;
  }

  void save() {
    if (unsaved) {
      Json.Builder json = Json.object();
      seen.forEach((resource, containers) -> {
        Json.Builder each = Json.object();
        containers.forEach((key, record) ->
            each.with(
                key,
                Json.object()
                    .with("devices", new TreeMap<>(record.devices()))
                    .with("reached", new TreeMap<>(record.reached()))
                    .with("inherited", record.inherited())));
        json.with(resource, each);
      });
      file.write(json);
      unsaved = false;
    }
  }

  private static Seen fromJson(JsonValue json) {
    return new Seen(
        sets(json.get("devices")),
        sets(json.get("reached")),
        Boolean.parseBoolean(json.get("inherited").text()));
  }

  private static Map<String, Set<String>> sets(JsonValue json) {
    Map<String, Set<String>> sets = new HashMap<>();
    json.fields()
        .forEach((key, list) ->
            sets.put(
                key,
                list.items().stream()
                    .map(JsonValue::text)
                    .collect(Collectors.toCollection(TreeSet::new))));
    return sets;
  }

  /** Adds to the container's record the names whose meaning has become known. */
  private Map<String, Set<String>> record(Pool pool, Held held, Scan scan) {
    Map<String, Seen> containers = seen.computeIfAbsent(held.resource(), _ -> new TreeMap<>());
    boolean isNew = !containers.containsKey(held.key());
    boolean foreign = unrecorded.contains(held.resource());
    boolean trusted = isNew && (foreign || besideOldPod) && !unverified.contains(held.podUid());
    boolean shared =
        pool.grants().stream()
            .anyMatch(grant -> grant.kind() == Grant.Kind.SHARED && grant.comesWith(held.ids()));
    Map<String, Set<String>> devices =
        containers
            .computeIfAbsent(
                held.key(), _ -> new Seen(new HashMap<>(), new HashMap<>(), foreign && shared))
            .devices();
    int before = devices.size();
    for (String name : held.hardware().filter(each -> !devices.containsKey(each)).toList()) {
      meaning(pool, held, name, scan, trusted).ifPresent(meant -> devices.put(name, meant));
    }
    unsaved |= isNew || devices.size() != before;
    return devices;
  }

  /**
   * What a name led to when the answer was given; nothing if that was not the pool's hardware.
   *
   * @param trusted whether another program gave the answer, perhaps by another config
   */
  private Optional<Set<String>> meaning(
      Pool pool, Held held, String name, Scan scan, boolean trusted) {
    Set<String> now = scan.targets().of(name).devices();
    Set<String> own = now.stream().filter(held.ids()::contains).collect(Collectors.toSet());
    if (!own.isEmpty()) {
      // Two of the container's own functions may have swapped nodes already. The answer's variables
      // say which function the node belonged to.
      Set<String> stated =
          held.named().stream()
              .filter(grant -> grant.hardware().contains(name))
              .flatMap(grant -> grant.ids().stream())
              .collect(Collectors.toSet());
      return Optional.of(stated.isEmpty() ? own : stated);
    }
    // A function's ID says what it was meant to be, whoever gave the answer.
    if (held.hasFunctions()) {
      return Optional.of(Set.copyOf(held.ids()));
    }
    // Allocate answered from the previous scan. The hardware may have changed since, even between
    // this scan's discovery and its look at the targets.
    if (scan.gives(pool.name(), held, name)) {
      Set<String> before = previous.targets().of(name).devices();
      return Optional.of(
          previous.gives(pool.name(), held, name) && !before.isEmpty() ? before : now);
    }
    return withdrawn
        .meaning(pool.name(), held.ids(), name)
        .or(() -> Optional.of(now).filter(_ -> trusted));
  }

  private static Optional<Fault> fault(
      Pool pool, Held held, Map<String, Set<String>> meant, Targets targets) {
    // A container sees nodes at the host's own paths as the host does, so they may swap numbers.
    Set<String> free =
        held.nodes().stream()
            .filter(node -> held.named().isEmpty() && node.hostPath().equals(node.containerPath()))
            .map(DeviceNode::hostPath)
            .collect(Collectors.toSet());
    Set<String> anyFree = new HashSet<>();
    free.forEach(name -> anyFree.addAll(meant.getOrDefault(name, Set.of())));
    Optional<Fault> gone = Optional.empty();
    for (String name : held.hardware().toList()) {
      Target target = targets.of(name);
      Set<String> was = meant.get(name);
      String start = held.resource() + " gave it " + name + ", which ";
      if (!target.exists()) {
        gone = gone.isPresent() ? gone : Optional.of(new Fault(start + "is gone", true));
      } else if (was == null) {
        return Optional.of(new Fault(start + "is not that resource's", false));
      } else if (!was.isEmpty()
          && !target.devices().isEmpty()
          && Collections.disjoint(target.devices(), free.contains(name) ? anyFree : was)) {
        String change =
            "was " + describe(name, was) + " and is now " + describe(name, target.devices());
        return Optional.of(new Fault(start + change, false));
      }
    }
    return gone.or(() -> misplacedNode(pool, held));
  }

  private static String describe(String name, Set<String> devices) {
    // A USB device has a second name, which adds its port to the first.
    List<String> names =
        devices.stream()
            .filter(one -> devices.stream().noneMatch(other -> one.startsWith(other + " ")))
            .sorted()
            .toList();
    return (name.startsWith(Grant.CPU_PREFIX) ? "on one core with CPU " : "") + Text.some(names, 2);
  }

  /**
   * Finds a node that the pool would now give at another container path. That is the only way to
   * tell two identical USB devices apart, or two nodes of one device.
   */
  private static Optional<Fault> misplacedNode(Pool pool, Held held) {
    if (held.nodes().isEmpty()
        || !held.named().isEmpty()
        || !held.ids().stream().allMatch(pool::offers)) {
      return Optional.empty();
    }
    Map<String, List<String>> present = new HashMap<>();
    try {
      for (DeviceNode node : pool.allocate(held.ids()).devices()) {
        present.computeIfAbsent(node.containerPath(), _ -> new ArrayList<>()).add(node.hostPath());
      }
    } catch (IOException e) {
      // The device has gone since the scan began, and the next scan will find that.
      return Optional.empty();
    }
    for (DeviceNode node : held.nodes()) {
      List<String> now = present.getOrDefault(node.containerPath(), List.of(node.hostPath()));
      if (!now.contains(node.hostPath())) {
        return Optional.of(
            new Fault(
                "%s gave it %s at %s, where %s belongs now"
                    .formatted(
                        held.resource(), node.hostPath(), node.containerPath(), now.getFirst()),
                false));
      }
    }
    return Optional.empty();
  }

  private void forgetEnded(List<Pool> pools, List<Held> held) {
    Set<List<String>> live =
        held.stream().map(each -> List.of(each.resource(), each.key())).collect(Collectors.toSet());
    seen.forEach((resource, containers) ->
        unsaved |= containers.keySet().removeIf(key -> !live.contains(List.of(resource, key))));
    Set<String> inUse =
        held.stream().map(Held::resource).collect(Collectors.toCollection(HashSet::new));
    pools.forEach(pool -> inUse.add(pool.name().toString()));
    unsaved |= seen.keySet().retainAll(inUse);
  }
}
