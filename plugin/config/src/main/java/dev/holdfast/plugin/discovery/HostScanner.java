package dev.holdfast.plugin.discovery;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.core.api.Hardware;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.model.Exclusion;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.Targets;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.DeviceTargets;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.settings.Families;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Discovers a plan's pools on the host, and owns all that discovery remembers from one scan to the
 * next. A family only reads that, as its {@link Scan.History}, and the scanner updates it from the
 * observations that come back with the pools.
 */
final class HostScanner implements Scanner, Hardware {
  static final Duration SETTLE = Duration.ofSeconds(2);
  static final Duration LINK_DEBOUNCE = Duration.ofSeconds(3);

  /** The host is read in full this often, in case a change came with no uevent. */
  static final Duration FULL_SCAN = Duration.ofMinutes(1);

  /**
   * What is left of a scan that has ended.
   *
   * @param kept the pools whose last good version serves
   * @param conclusive whether its pools hold until the config or the host changes
   */
  record Outcome(
      Plan plan,
      Instant at,
      List<PoolChoice.Kept> kept,
      List<String> failedReads,
      boolean conclusive) {}

  /** A scan about which the core may still ask. */
  private record OpenScan(
      Instant at, HostView view, Scan.History history, PoolChoice choice, List<Pool> pools) {}

  private final Host host;
  private final LastGoodPools lastGood;
  private final Supplier<Plan> plan;
  private final InstantSource clock;
  private final FirstDiscoveries firstFound = new FirstDiscoveries();
  private final Set<ResourceName> confirmed = new HashSet<>();
  private final Debouncer setups = new Debouncer(SETTLE);
  private final Debouncer links = new Debouncer(LINK_DEBOUNCE);
  private final Map<String, String> hardwareByInterface = new TreeMap<>();
  private Set<ResourceName> knownPools = Set.of();
  private List<ResourceName> refusedLosses = List.of();
  private @Nullable OpenScan open;
  private @Nullable Outcome last;

  HostScanner(Host host, LastGoodPools lastGood, Supplier<Plan> plan, InstantSource clock) {
    this.host = host;
    this.lastGood = lastGood;
    this.plan = plan;
    this.clock = clock;
  }

  @Override
  public List<Pool> scan(History offered) {
    Instant now = clock.instant();
    setups.beginScan(now);
    links.beginScan(now);
    HostView view = host.startScan();
    Scan.History history = new Memory(offered);
    PoolChoice choice =
        new LossGuard(
                plan.get(),
                lastGood,
                refusedLosses,
                confirmed,
                pools -> trial(pools, view, history))
            .choose();
    confirmed.clear();
    refusedLosses = choice.refusedLosses();
    List<PoolDefinition> definitions = choice.definitions();
    List<Pool> found = trial(definitions, view, history).pools();
    found.forEach(this::recordObservations);
    firstFound.record(definitions, found);
    lastGood.record(choice, found);
    knownPools = definitions.stream().map(PoolDefinition::name).collect(Collectors.toSet());
    List<Pool> pools =
        IntStream.range(0, found.size())
            .mapToObj(i -> found.get(i).withOrigin(origin(definitions.get(i))))
            .toList();
    open = new OpenScan(now, view, history, choice, pools);
    return pools;
  }

  @Override
  public boolean isUnchanged() {
    return last != null
        && last.conclusive()
        && confirmed.isEmpty()
        && last.plan().equals(plan.get())
        && !Durations.elapsed(last.at(), FULL_SCAN, clock.instant())
        && host.pollUnchanged();
  }

  @Override
  public Targets find(List<String> names) {
    return DeviceTargets.find(open().view(), names);
  }

  @Override
  public List<Grant> grantsIn(Map<String, String> envs) {
    return Families.grantsIn(envs);
  }

  @Override
  public Pool without(Pool pool, Map<String, Exclusion> byGrant) {
    List<Pool> earlier =
        open().pools().stream().takeWhile(each -> !each.name().equals(pool.name())).toList();
    return open()
        .choice()
        .definitions()
        .get(earlier.size())
        .discover(new Scan(pool.name(), open().view(), open().history(), byGrant, earlier))
        .withOrigin(pool.origin());
  }

  @Override
  public Map<String, Object> toJson() {
    return Map.of("interfaces", hardwareByInterface);
  }

  @Override
  public void load(JsonValue stored) {
    stored.get("interfaces").textFields().forEach(hardwareByInterface::putIfAbsent);
  }

  /** Ends the scan, whose view of a host with many VFs is too large to keep. */
  Outcome endScan() {
    if (open != null) {
      last =
          new Outcome(
              plan.get(),
              open.at(),
              open.choice().kept(),
              open.view().failedReads(),
              open.view().isConclusive() && !isWaiting());
      open = null;
    }
    return requireNonNull(last, "there has been no scan");
  }

  /** Lets the next scan apply the loss of these pools, if their last good version serves. */
  void confirmLoss(Predicate<ResourceName> which) {
    refusedLosses.stream().filter(which).forEach(confirmed::add);
  }

  /** Whether something is about to settle, so that an early scan is worth its cost. */
  boolean isWaiting() {
    return setups.isWaiting() || links.isWaiting();
  }

  private OpenScan open() {
    return requireNonNull(open, "the scan has ended");
  }

  private PoolOrigin origin(PoolDefinition definition) {
    LastGoodPools.Entry entry = lastGood.find(definition.name()).orElseThrow();
    boolean emptied = entry.state() == LastGoodPools.State.EMPTIED;
    PoolOrigin.Loss loss = emptied ? PoolOrigin.Loss.MEANT : PoolOrigin.Loss.NONE;
    return new PoolOrigin(
        definition.fingerprint(),
        definition.location(),
        refusedLosses.contains(definition.name()) ? PoolOrigin.Loss.REFUSED : loss,
        entry.moved());
  }

  /** Discovers every pool in order, and records nothing. */
  private Discovery trial(List<PoolDefinition> definitions, HostView view, Scan.History history) {
    return Discovery.of(
        definitions,
        (definition, earlier) ->
            firstFound.firstOr(
                definition,
                definition.discover(
                    new Scan(definition.name(), view, history, Map.of(), earlier))));
  }

  private void recordObservations(Pool pool) {
    boolean newPool = !knownPools.contains(pool.name());
    for (Observation observation : pool.attached(Observation.class)) {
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

  private final class Memory implements Scan.History {
    private final Scanner.History offered;

    Memory(Scanner.History offered) {
      this.offered = offered;
    }

    @Override
    public boolean wasOffered(String hardware, ResourceName pool) {
      return offered.wasOffered(hardware, pool);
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
  }
}
