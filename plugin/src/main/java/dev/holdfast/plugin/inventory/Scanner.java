package dev.holdfast.plugin.inventory;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Observation;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Snapshot.Loss;
import dev.holdfast.plugin.model.Snapshot.PublishedPool;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Discovers the pools at each scan, and owns all that is remembered from one scan to the next.
 * Discovery only reads that, as its {@link Scan.History}, and the scanner updates it from what
 * discovery returns.
 */
final class Scanner implements Scan.History {
  static final Duration SETTLE = Duration.ofSeconds(2);
  static final Duration LINK_DEBOUNCE = Duration.ofSeconds(3);

  /** The host is read in full this often, in case a change came with no uevent. */
  static final Duration FULL_SCAN = Duration.ofMinutes(1);

  record Result(
      List<PublishedPool> pools,
      List<Pool> unadvertised,
      List<PoolChoice.Kept> kept,
      List<String> failedReads) {}

  /** A scan after which nothing was pending, so that it holds until the config or host changes. */
  private record Cached(Plan plan, Result result, Instant at) {}

  private final Host host;
  private final Storage storage;
  private final AllocatedDevices kubelet;
  private final DeviceOwners owners;
  private final MissingDevices missing = new MissingDevices();
  private final LastGoodPools lastGood;
  private final Set<ResourceName> confirmed = new HashSet<>();
  private final Debouncer setups = new Debouncer(SETTLE);
  private final Debouncer links = new Debouncer(LINK_DEBOUNCE);
  private final Map<String, String> hardwareByInterface = new TreeMap<>();
  private Set<ResourceName> knownPools = Set.of();
  private List<ResourceName> refusedLosses = List.of();
  private int savedHash;
  private @Nullable Cached cached;

  Scanner(
      Host host,
      AllocatedDevices kubelet,
      BooleanSupplier ownsNode,
      LastGoodPools lastGood,
      Storage storage) {
    this.lastGood = lastGood;
    this.host = host;
    this.kubelet = kubelet;
    this.storage = storage;
    this.owners = new DeviceOwners(kubelet, ownsNode);
  }

  Result scan(Plan plan, Instant now) {
    if (cached != null
        && cached.plan().equals(plan)
        && !Durations.elapsed(cached.at(), FULL_SCAN, now)
        && host.pollUnchanged()) {
      return cached.result();
    }
    setups.beginScan(now);
    links.beginScan(now);
    HostView view = host.startScan();
    PoolChoice choice =
        new LossGuard(
                plan, lastGood, refusedLosses, confirmed, pools -> trial(pools, view, Map.of()))
            .choose();
    confirmed.clear();
    refusedLosses = choice.refusedLosses();
    List<PoolDefinition> definitions = choice.definitions();
    List<Pool> wanted = discover(definitions, view, Map.of());
    // What has moved shows only once every pool is known, so a move costs a second pass.
    Map<ResourceName, Map<String, String>> withheld = owners.withhold(wanted, now);
    List<Pool> pools = withheld.isEmpty() ? wanted : discover(definitions, view, withheld);
    owners.record(pools);
    lastGood.record(choice, pools);
    knownPools = definitions.stream().map(PoolDefinition::name).collect(Collectors.toSet());
    missing.forgetAllBut(knownPools);

    Set<String> claimed = new HashSet<>();
    wanted.forEach(pool -> pool.claims().forEach(claim -> claimed.add(claim.hardware())));
    List<PublishedPool> published = new ArrayList<>();
    List<Pool> unadvertised = new ArrayList<>();
    for (int i = 0; i < pools.size(); i++) {
      PoolDefinition definition = definitions.get(i);
      if (!definition.isAdvertised()) {
        unadvertised.add(pools.get(i));
        continue;
      }
      Pool pool = missing.update(definition, pools.get(i), claimed);
      // Withheld devices wait for the checkpoint, which the kubelet rewrites when a list arrives.
      boolean registers = definition.registersWhenEmpty() || withheld.containsKey(pool.name());
      boolean dormant = pool.devices().size() == 0 && !registers;
      String fingerprint = Fingerprint.of(definition.fingerprint());
      published.add(
          new PublishedPool(
              ExclusiveAllocator.around(pool, kubelet),
              fingerprint,
              dormant,
              loss(pool),
              definition.policy(),
              Optional.empty()));
    }
    Result result =
        new Result(List.copyOf(published), unadvertised, choice.kept(), view.failedReads());
    boolean complete = view.isConclusive() && withheld.isEmpty() && !isWaiting();
    cached = complete ? new Cached(plan, result, now) : null;
    return result;
  }

  /** Lets the next scan apply the loss of these pools, if their last good version serves. */
  void confirmLoss(Predicate<ResourceName> which) {
    refusedLosses.stream().filter(which).forEach(confirmed::add);
    cached = null;
  }

  private Loss loss(Pool pool) {
    if (refusedLosses.contains(pool.name())) {
      return Loss.REFUSED;
    }
    boolean emptied =
        lastGood.find(pool.name()).orElseThrow().state() == LastGoodPools.State.EMPTIED;
    return emptied ? Loss.MEANT : Loss.NONE;
  }

  /** Discovers every pool in order, and then records what they observed. */
  private List<Pool> discover(
      List<PoolDefinition> definitions,
      HostView view,
      Map<ResourceName, Map<String, String>> withheld) {
    List<Pool> pools = trial(definitions, view, withheld).pools();
    pools.forEach(this::recordObservations);
    return pools;
  }

  private Discovery trial(
      List<PoolDefinition> definitions,
      HostView view,
      Map<ResourceName, Map<String, String>> withheld) {
    return Discovery.of(
        definitions,
        (definition, earlier) -> {
          ResourceName name = definition.name();
          Scan scan = new Scan(name, view, this, withheld.getOrDefault(name, Map.of()), earlier);
          Optional<Pool> first =
              definition.rescans() ? Optional.empty() : missing.lastFound(definition);
          return first.orElseGet(() -> definition.discover(scan));
        });
  }

  private void recordObservations(Pool pool) {
    boolean newPool = !knownPools.contains(pool.name());
    for (Observation observation : pool.effects().observations()) {
      switch (observation) {
        case Observation.Setup setup -> setups.record(setup.hardware(), setup.state(), newPool);
        case Observation.Link link -> links.record(link.key(), link.up(), true);
        case Observation.InterfaceName named ->
            hardwareByInterface.put(named.name(), named.hardware());
        // These matter only within one scan.
        case Observation.Reservation _,
            Observation.Use _,
            Observation.AnnotationKey _,
            Observation.UnreadableRoutes _ -> {}
      }
    }
  }

  @Override
  public boolean wasOffered(String hardware, ResourceName pool) {
    return owners.wasOffered(hardware, pool);
  }

  @Override
  public boolean hasSettled(Observation.Setup setup, ResourceName pool) {
    return setups
        .stableState(setup.hardware(), setup.state(), !knownPools.contains(pool))
        .equals(Optional.of(setup.state()));
  }

  @Override
  public boolean isUp(Observation.Link link) {
    return links.stableState(link.key(), link.up(), true).equals(Optional.of(true));
  }

  @Override
  public Optional<String> lastHardwareNamed(String interfaceName) {
    return Optional.ofNullable(hardwareByInterface.get(interfaceName));
  }

  /** Whether something is about to settle, so that an early scan is worth its cost. */
  boolean isWaiting() {
    return setups.isWaiting() || links.isWaiting();
  }

  void recheckHolders() {
    owners.recheck();
    cached = null;
  }

  /** Adds what an earlier process stored. */
  void load() {
    JsonValue stored = storage.read();
    owners.merge(stored.get("offered"));

    stored.get("interfaces").textFields().forEach(hardwareByInterface::putIfAbsent);
    savedHash = 0;
    cached = null;
  }

  void save() {

    int hash = Objects.hash(owners.revision(), hardwareByInterface);
    if (hash != savedHash) {
      storage.write(
          Json.object().with("offered", owners.toJson()).with("interfaces", hardwareByInterface));
      savedHash = hash;
    }
  }
}
