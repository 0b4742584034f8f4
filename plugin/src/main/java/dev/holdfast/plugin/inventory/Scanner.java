package dev.holdfast.plugin.inventory;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.DeviceTargets;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Observation;
import dev.holdfast.plugin.model.OwnershipReport;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Snapshot.Loss;
import dev.holdfast.plugin.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import dev.holdfast.plugin.ownership.DeviceOwners;
import dev.holdfast.plugin.ownership.Verdict;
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
import java.util.function.Function;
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
      List<String> failedReads,
      OwnershipReport ownership) {}

  /** A scan after which nothing was pending, so that it holds until the config or host changes. */
  private record Cached(Plan plan, Result result, Instant at) {}

  private final Host host;
  private final Storage storage;

  private final DeviceOwners owners;
  private final MissingDevices missing = new MissingDevices();
  private final FirstDiscoveries firstFound = new FirstDiscoveries();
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
      Function<String, Storage> storage) {
    this.lastGood = lastGood;
    this.host = host;
    this.storage = storage.apply("hardware.json");
    this.owners = new DeviceOwners(kubelet, ownsNode, storage);
  }

  Result scan(Plan plan, Instant now) {
    if (cached != null
        && cached.plan().equals(plan)
        && !Durations.elapsed(cached.at(), FULL_SCAN, now)
        && owners.isCurrent(now)
        && host.pollUnchanged()) {
      return cached.result();
    }
    setups.beginScan(now);
    links.beginScan(now);
    HostView view = host.startScan();
    PoolChoice choice =
        new LossGuard(plan, lastGood, refusedLosses, confirmed, pools -> trial(pools, view))
            .choose();
    confirmed.clear();
    refusedLosses = choice.refusedLosses();
    List<PoolDefinition> definitions = choice.definitions();
    List<Pool> wanted = trial(definitions, view).pools();
    wanted.forEach(this::recordObservations);
    firstFound.record(definitions, wanted);
    lastGood.record(choice, wanted);
    knownPools = definitions.stream().map(PoolDefinition::name).collect(Collectors.toSet());
    missing.forgetAllBut(knownPools);
    Result result = publish(choice, wanted, view, now);
    cached = view.isConclusive() && !isWaiting() ? new Cached(plan, result, now) : null;
    return result;
  }

  /** Adds each pool's missing devices, and takes out what it may not offer. */
  private Result publish(PoolChoice choice, List<Pool> wanted, HostView view, Instant now) {
    List<PoolDefinition> definitions = choice.definitions();
    Map<ResourceName, String> configs = fingerprints(definitions);
    DeviceOwners.Decision decision =
        owners.decide(
            wanted,
            name -> configs.getOrDefault(name, ""),
            names -> DeviceTargets.find(view, names),
            now);
    Set<String> claimed = new HashSet<>();
    for (Pool pool : wanted) {
      pool.grants().stream()
          .filter(grant -> !grant.kind().borrowsFunction())
          .forEach(grant -> claimed.addAll(grant.hardware()));
    }
    List<PublishedPool> published = new ArrayList<>();
    List<Pool> unadvertised = new ArrayList<>();
    for (int i = 0; i < wanted.size(); i++) {
      PoolDefinition definition = definitions.get(i);
      ResourceName name = definition.name();
      Verdict verdict = decision.on(name);
      Pool found =
          verdict.poolWide().isEmpty()
              ? wanted.get(i)
              : definition.discover(
                  new Scan(name, view, this, verdict.poolWide(), wanted.subList(0, i)));
      if (!definition.isAdvertised()) {
        unadvertised.add(found);
        continue;
      }
      Pool pool =
          verdict
              .applyTo(missing.update(definition, found, claimed))
              .withProblems(verdict.problems(name, definition.location()));
      // Withheld devices wait for the checkpoint, which the kubelet rewrites when a list arrives.
      boolean registers = definition.registersWhenEmpty() || !verdict.exclusions().isEmpty();
      // The watchdog accepts a lower count when the fingerprint changes.
      String config = configs.getOrDefault(name, "");
      String fingerprint =
          (owners.leavesOutVfs(name, config) ? config : Fingerprint.of(definition.fingerprint()))
              + (verdict.lingering() == 0 ? "" : "+" + verdict.lingering());
      published.add(
          new PublishedPool(
              pool,
              fingerprint,
              pool.devices().size() == 0 && !registers,
              loss(pool),
              definition.policy(),
              verdict.startCheck()));
    }
    decision
        .withdrawn()
        .forEach((name, check) ->
            published.add(
                new PublishedPool(
                    Pool.empty(name), "", false, Loss.MEANT, Optional.empty(), check)));
    return new Result(
        List.copyOf(published), unadvertised, choice.kept(), view.failedReads(), decision.report());
  }

  /** Each covers the pool's config, and that of the pools whose VFs it would leave out. */
  private static Map<ResourceName, String> fingerprints(List<PoolDefinition> definitions) {
    String ofVfs =
        definitions.stream()
            .filter(PoolDefinition::takesVfs)
            .map(PoolDefinition::fingerprint)
            .collect(Collectors.joining());
    return definitions.stream()
        .collect(
            Collectors.toMap(
                PoolDefinition::name,
                pool -> Fingerprint.of(pool.fingerprint() + (pool.leavesOutVfs() ? ofVfs : ""))));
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

  /** Discovers every pool in order, and records nothing. */
  private Discovery trial(List<PoolDefinition> definitions, HostView view) {
    return Discovery.of(
        definitions,
        (definition, earlier) ->
            firstFound.firstOr(
                definition,
                definition.discover(new Scan(definition.name(), view, this, Map.of(), earlier))));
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

  /** Makes the next scan read the host in full. */
  void rescan() {
    cached = null;
  }

  /** Adds what an earlier process stored. */
  void load() {
    JsonValue stored = storage.read();
    owners.load(stored);

    stored.get("interfaces").textFields().forEach(hardwareByInterface::putIfAbsent);
    savedHash = 0;
    cached = null;
  }

  void save() {
    owners.save();

    int hash = Objects.hash(owners.revision(), hardwareByInterface);
    if (hash != savedHash) {
      storage.write(owners.toJson().with("interfaces", hardwareByInterface));
      savedHash = hash;
    }
  }
}
