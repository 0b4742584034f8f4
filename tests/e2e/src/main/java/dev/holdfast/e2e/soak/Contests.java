package dev.holdfast.e2e.soak;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Containers;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.e2e.soak.ContestedPools.Pool;
import dev.holdfast.e2e.soak.RandomFaults.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * The faults that open a second way to hardware that a pod holds. The holders start before a burst,
 * the faults strike among its others, and then rival pods ask for every pool that leads to the same
 * hardware.
 */
final class Contests {
  private final Pods pods;
  private final Containers containers;
  private final Random random;
  private final SoakConfig config;
  private final SoakChecks checks;
  private final ContestedHardware hardware;
  private final ContestedPools pools;

  // These describe one burst.
  private final Map<Pool, String> holders = new EnumMap<>(Pool.class);
  private final Set<Kind> struck = EnumSet.noneOf(Kind.class);
  private final Set<Pool> contested = EnumSet.noneOf(Pool.class);
  private final List<String> toCrash = new ArrayList<>();
  private final Set<String> rivals = new HashSet<>();

  private int tried;
  private int ran;

  Contests(Lab lab, Random random, SoakConfig config, SoakChecks checks) {
    pods = new Pods(lab);
    containers = new Containers(lab);
    this.random = random;
    this.config = config;
    this.checks = checks;
    hardware = config.hardware;
    pools = config.contested;
  }

  /** The pools of which a pod must hold a device when the fault strikes; none for other faults. */
  static List<Pool> heldFor(Kind kind) {
    return switch (kind) {
      case RENUMBER_UVERBS, OVERLAP_RDMA -> List.of(Pool.ROCE);
      case RENUMBER_VFIO, JOIN_IOMMU_GROUPS -> List.of(Pool.DPDK);
      case REPLUG -> List.of(Pool.RADIO);
      case OVERLAP_GENERIC -> List.of(Pool.ROCE, Pool.DPDK);
      case OVERLAP_CPUS -> List.of(Pool.CPUS);
      case RENAME_POOLS -> List.of(Pool.ROCE, Pool.DPDK, Pool.RADIO, Pool.CPUS, Pool.ADAPTER);
      default -> List.of();
    };
  }

  /** Starts the holders that a burst needs, while nothing is wrong with the node. */
  void prepare(List<Kind> burst) {
    // A pod may keep SHARED_CPUS after its pool has gone, and must not meet the next overlap.
    checks.until(
        "the last rivals to end",
        () -> containers.running().stream().noneMatch(process -> rivals.contains(process.pod())));
    rivals.clear();
    holders.clear();
    burst.stream()
        .flatMap(kind -> heldFor(kind).stream())
        .distinct()
        .forEach(pool -> holders.put(pool, create(pool)));
    holders.values().forEach(pods::awaitRunning);
  }

  /** Throws if the fault has already struck in this burst, or if its holders no longer run. */
  void strike(Kind kind) {
    List<Containers.Running> held = heldFor(kind).stream().map(this::runningHolder).toList();
    if (!struck.add(kind)) {
      throw new IllegalStateException("it has already struck");
    }
    contested.addAll(heldFor(kind));
    switch (kind) {
      case RENUMBER_UVERBS -> renumber(Pool.ROCE, hardware::swapRdmaNodes);
      case RENUMBER_VFIO -> renumber(Pool.DPDK, hardware::swapIommuGroups);
      case REPLUG -> {
        contested.add(Pool.MODEM);
        renumber(Pool.RADIO, () -> hardware.replug(random.nextInt(3) > 0));
      }
      case JOIN_IOMMU_GROUPS -> hardware.joinIommuGroups(held.getFirst().nodes());
      case OVERLAP_RDMA -> addOneOf(Pool.BY_VENDOR, Pool.ONLY_VFS);
      case OVERLAP_GENERIC -> addOneOf(Pool.VFIO_NODES, Pool.VERBS_NODES, Pool.SHARED_NODES);
      case OVERLAP_CPUS -> addOneOf(Pool.TWIN_CPUS, Pool.SHARED_CPUS);
      case RENAME_POOLS -> {
        pools.renameAll();
        config.apply();
      }
      default -> throw new AssertionError(kind + " is not a contest");
    }
  }

  boolean isOpen() {
    return !struck.isEmpty();
  }

  /** Sends the rivals in a random order, and waits until the kubelet has judged each. */
  void contend() {
    for (String holder : toCrash) {
      containers.crash(holder);
      checks.until("the kubelet to act on a crash", () -> hasActedOnCrash(holder));
    }
    List<Pool> wanted = new ArrayList<>();
    contested.forEach(pool -> wanted.addAll(Collections.nCopies(Math.min(2, pool.devices), pool)));
    Collections.shuffle(wanted, random);
    List<String> sent = new ArrayList<>();
    checks.until(
        "the rivals to be created",
        () -> {
          wanted.subList(sent.size(), wanted.size()).forEach(pool -> sent.add(create(pool)));
          return true;
        });
    rivals.addAll(sent);
    checks.until("the rivals' admission", () -> sent.stream().allMatch(this::isJudged));
    checks.check();
    tried += sent.size();
    Set<String> running = new HashSet<>();
    containers.running().forEach(process -> running.add(process.pod()));
    ran += (int) sent.stream().filter(running::contains).count();
  }

  /** Ends the overlaps. The new names and numbers stay, since they are as good as the old ones. */
  void correct() {
    if (isOpen()) {
      hardware.splitIommuGroups();
      pools.reset();
    }
    struck.clear();
    contested.clear();
    toCrash.clear();
  }

  String summary() {
    return tried + " pods asked for contested hardware, and " + ran + " of them ran";
  }

  /** The crash and a new pod come either before the plugin's next scan, or well after it. */
  private void renumber(Pool pool, Runnable change) {
    change.run();
    String holder = requireNonNull(holders.get(pool));
    if (random.nextInt(3) == 0) {
      containers.crash(holder);
      rivals.add(create(pool));
    } else {
      toCrash.add(holder);
    }
  }

  private void addOneOf(Pool... choices) {
    Pool pool = choices[random.nextInt(choices.length)];
    pools.add(pool);
    contested.add(pool);
    config.apply();
  }

  private Containers.Running runningHolder(Pool pool) {
    return containers.running().stream()
        .filter(process -> process.pod().equals(holders.get(pool)))
        .findFirst()
        .orElseThrow();
  }

  private String create(Pool pool) {
    String pod = pods.create(Map.of(pools.resource(pool), 1));
    pools.noteRequest(pod, pool);
    return pod;
  }

  private boolean hasActedOnCrash(String pod) {
    return isBlocked(pod)
        || pods.failed().contains(pod)
        || containers.running().stream().anyMatch(process -> process.pod().equals(pod));
  }

  private boolean isJudged(String pod) {
    return !pods.status(pod).get("phase").text().equals("Pending") || isBlocked(pod);
  }

  /** Whether the kubelet has tried to start the pod's container, and could not. */
  private boolean isBlocked(String pod) {
    return pods.status(pod).get("containerStatuses").items().stream()
        .map(container -> container.get("state", "waiting", "reason"))
        .filter(JsonValue::isPresent)
        .anyMatch(reason -> !reason.text().equals("ContainerCreating"));
  }
}
