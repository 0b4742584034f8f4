package dev.holdfast.plugin.inventory;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.model.Claim;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.PublishedPool;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns pool definitions into offers, scan after scan, and holds what one scan owes to the last.
 */
final class Scanner {
  static final Duration SETTLE = Duration.ofSeconds(2);
  static final Duration LINK_DEBOUNCE = Duration.ofSeconds(3);

  /** The net beneath the kernel's announcements. */
  static final Duration FULL_SCAN = Duration.ofMinutes(1);

  /** {@code troubles} are the reads that failed. */
  record Findings(List<PublishedPool> offers, List<String> troubles) {}

  /** A scan after which nothing was pending. */
  private record Conclusion(List<PoolDefinition> definitions, Findings findings, Instant at) {}

  private final Host host;
  private final Storage storage;
  private final AllocatedDevices holders;
  private final DeviceOwners deviceOwners;
  private final MissingDevices continuity = new MissingDevices();
  private final DeviceLimit limit = new DeviceLimit();
  private final Debouncer settling = new Debouncer(SETTLE);
  private final Debouncer links = new Debouncer(LINK_DEBOUNCE);
  private final Map<String, String> interfaces = new TreeMap<>();
  private Set<ResourceName> scanned = Set.of();
  private int savedHash;
  private @Nullable Conclusion conclusion;

  Scanner(Host host, AllocatedDevices holders, BooleanSupplier ownsNode, Storage storage) {
    this.holders = holders;
    this.host = host;
    this.storage = storage;
    this.deviceOwners = new DeviceOwners(holders, ownsNode);
  }

  /** Takes in what an earlier process stored. */
  void recall() {
    JsonValue stored = storage.read();
    deviceOwners.merge(stored.get("offered"));
    limit.merge(stored.get("shares"));
    stored.get("interfaces").textFields().forEach(interfaces::putIfAbsent);
    savedHash = 0;
    conclusion = null;
  }

  void recheckHolders() {
    deviceOwners.recheck();
    conclusion = null;
  }

  Findings scan(List<PoolDefinition> definitions, Instant now) {
    if (conclusion != null
        && conclusion.definitions().equals(definitions)
        && !Durations.elapsed(conclusion.at(), FULL_SCAN, now)
        && host.isUnchanged()) {
      return conclusion.findings();
    }
    settling.beginScan(now);
    links.beginScan(now);
    HostView view = host.view();
    List<Pool> wanted = new Pass(view, Map.of()).discover(definitions);
    // What has moved shows only once every pool is known, so a move costs a second pass.
    Map<ResourceName, Map<String, String>> withheld = deviceOwners.withhold(wanted, now);
    List<Pool> pools = withheld.isEmpty() ? wanted : new Pass(view, withheld).discover(definitions);
    deviceOwners.record(pools);
    scanned = definitions.stream().map(PoolDefinition::name).collect(Collectors.toSet());
    Set<String> claimed =
        wanted.stream()
            .flatMap(pool -> pool.claims().stream())
            .map(Claim::hardware)
            .collect(Collectors.toSet());
    List<PublishedPool> offers =
        continuity.carryOver(definitions, pools, claimed, withheld.keySet()).stream()
            .map(offer ->
                new PublishedPool(
                    ExclusiveAllocator.around(offer.pool(), holders),
                    offer.fingerprint(),
                    offer.dormant()))
            .toList();
    Findings findings = new Findings(offers, view.troubles());
    conclusion =
        view.isConclusive() && withheld.isEmpty() && !isWaiting()
            ? new Conclusion(definitions, findings, now)
            : null;
    return findings;
  }

  void save() {
    Object shares = limit.toJson();
    int hash = Objects.hash(deviceOwners.changes(), interfaces, shares);
    if (hash != savedHash) {
      storage.write(
          Json.object()
              .with("offered", deviceOwners.toJson())
              .with("interfaces", interfaces)
              .with("shares", shares));
      savedHash = hash;
    }
  }

  /** Whether something is about to settle, so that an early scan is worth its cost. */
  boolean isWaiting() {
    return settling.isWaiting() || links.isWaiting();
  }

  private final class Pass implements Scan {
    private final HostView view;
    private final Map<ResourceName, Map<String, String>> withheld;
    private final Map<String, ResourceName> taken = new HashMap<>();
    private boolean newPool;

    Pass(HostView view, Map<ResourceName, Map<String, String>> withheld) {
      this.view = view;
      this.withheld = withheld;
    }

    List<Pool> discover(List<PoolDefinition> definitions) {
      return limit.discover(definitions, view, this::discover);
    }

    private Pool discover(PoolDefinition definition) {
      newPool = !scanned.contains(definition.name());
      return continuity.frozen(definition).orElseGet(() -> definition.discover(this));
    }

    @Override
    public HostView host() {
      return view;
    }

    @Override
    public Optional<ResourceName> takenBy(String hardware, ResourceName asking) {
      return Optional.ofNullable(taken.putIfAbsent(hardware, asking))
          .filter(owner -> !owner.equals(asking));
    }

    @Override
    public Optional<String> withheld(String hardware, ResourceName asking) {
      return Optional.ofNullable(withheld.getOrDefault(asking, Map.of()).get(hardware));
    }

    @Override
    public boolean offeredBefore(String hardware, ResourceName asking) {
      return deviceOwners.offeredBefore(hardware, asking);
    }

    @Override
    public boolean settled(String hardware, Object state) {
      return settling.observe(hardware, state, newPool).filter(state::equals).isPresent();
    }

    @Override
    public boolean steadyUp(String link, boolean upNow) {
      return links.observe(link, upNow, true).filter(Boolean.TRUE::equals).isPresent();
    }

    @Override
    public Optional<String> hardwareNamed(String interfaceName, Optional<String> now) {
      now.ifPresent(hardware -> interfaces.put(interfaceName, hardware));
      return Optional.ofNullable(interfaces.get(interfaceName));
    }
  }
}
