package dev.holdfast.plugin.core.inventory;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.process.ThreadOwner;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.api.Config;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.model.Fingerprint;
import dev.holdfast.plugin.core.model.OwnershipReport;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOptions;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.core.ownership.DeviceOwners;
import dev.holdfast.plugin.core.ownership.Verdict;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Turns a scan into a snapshot of what the node offers. It adds each pool's missing devices, and
 * takes out those that the pool may not offer. The first thread to call it owns it.
 */
public final class Inventory {
  private static final PoolOrigin WITHDRAWN =
      new PoolOrigin("", PoolOrigin.NONE.location(), PoolOrigin.Loss.MEANT, 0);

  private record Scanned(
      List<PublishedPool> published, List<Pool> unadvertised, OwnershipReport ownership) {}

  private final ThreadOwner thread = new ThreadOwner();
  private final Parts parts;
  private final DeviceOwners owners;
  private final MissingDevices missing = new MissingDevices();
  private final Storage hardwareFile;
  private final InstantSource clock;
  private List<Pool> found = List.of();
  private Optional<Problem> scanFailure = Optional.empty();
  private @Nullable Scanned last;
  private int savedHash;

  /**
   * @param ownsNode false while the pod before this one runs
   * @param storage opens a stored file by its name
   */
  public Inventory(
      Parts parts,
      AllocatedDevices kubelet,
      BooleanSupplier ownsNode,
      Function<String, Storage> storage,
      InstantSource clock) {
    this.parts = parts;
    this.owners = new DeviceOwners(kubelet, ownsNode, storage);
    this.hardwareFile = storage.apply("hardware.json");
    this.clock = clock;
    load();
  }

  public Snapshot refresh() {
    config().readChanges();
    Instant now = clock.instant();
    if (last == null
        || scanFailure.isPresent()
        || !owners.isCurrent(now)
        || !parts.hardware().isUnchanged()) {
      scan();
      last = review(found, now);
    }
    Config.Report report =
        config()
            .report(
                last.published().stream().map(PublishedPool::pool).toList(),
                last.unadvertised(),
                scanFailure);
    return new Snapshot(
        last.published(),
        last.unadvertised(),
        report.files(),
        report.general(),
        report.awaitsLabels(),
        last.ownership());
  }

  public Config config() {
    thread.check();
    return parts.config();
  }

  /** Makes the next refresh scan, even if the hardware seems unchanged. */
  public void rescan() {
    thread.check();
    last = null;
  }

  /** Stores what the next start must know. Only the pod that serves may call this. */
  public void save() {
    thread.check();
    owners.save();
    Map<String, Object> more = parts.hardware().toJson();
    int hash = Objects.hash(owners.revision(), more);
    if (hash != savedHash) {
      Json.Builder json = owners.toJson();
      more.forEach(json::with);
      hardwareFile.write(json);
      savedHash = hash;
    }
    config().save();
  }

  /** Adds what an earlier process, or the pod before this one, has stored. */
  void load() {
    JsonValue stored = hardwareFile.read();
    owners.load(stored);
    parts.hardware().load(stored);
    savedHash = 0;
    last = null;
  }

  /** Lets another thread take over. */
  void releaseThread() {
    thread.release();
  }

  private void scan() {
    try {
      List<Pool> pools = parts.scanner().scan(owners::wasOffered);
      Set<ResourceName> names = new HashSet<>();
      for (Pool pool : pools) {
        if (!names.add(pool.name())) {
          throw new IOException(
              "two pools are named " + pool.name() + "; return one pool for each resource");
        }
      }
      found = pools;
      scanFailure = Optional.empty();
    } catch (IOException e) {
      scanFailure = Optional.of(Problem.error(PoolOrigin.NONE.location(), Text.cause(e)));
    }
  }

  private Scanned review(List<Pool> wanted, Instant now) {
    Map<ResourceName, String> configs = fingerprints(wanted);
    missing.forgetAllBut(configs.keySet());
    DeviceOwners.Decision decision =
        owners.decide(wanted, name -> configs.getOrDefault(name, ""), parts.hardware()::find, now);
    Set<String> claimed =
        wanted.stream()
            .flatMap(pool -> pool.grants().stream())
            .filter(grant -> !grant.kind().borrowsFunction())
            .flatMap(grant -> grant.hardware().stream())
            .collect(Collectors.toSet());
    List<PublishedPool> published = new ArrayList<>();
    List<Pool> unadvertised = new ArrayList<>();
    for (Pool each : wanted) {
      Verdict verdict = decision.on(each.name());
      Pool pool =
          verdict.poolWide().isEmpty() ? each : parts.hardware().without(each, verdict.poolWide());
      if (pool.options().isAdvertised()) {
        published.add(
            publish(missing.update(pool, claimed), verdict, configs.getOrDefault(pool.name(), "")));
      } else {
        unadvertised.add(pool);
      }
    }
    decision
        .withdrawn()
        .forEach((name, check) ->
            published.add(
                new PublishedPool(Pool.empty(name).withOrigin(WITHDRAWN), "", false, check)));
    return new Scanned(List.copyOf(published), unadvertised, decision.report());
  }

  private PublishedPool publish(Pool scanned, Verdict verdict, String config) {
    ResourceName name = scanned.name();
    Pool pool =
        verdict.applyTo(scanned).withProblems(verdict.problems(name, scanned.origin().location()));
    // Withheld devices wait for the checkpoint, which the kubelet rewrites when a list arrives.
    boolean registers =
        pool.options().listing() == PoolOptions.Listing.ALWAYS || !verdict.exclusions().isEmpty();
    // The watchdog accepts a lower count when the fingerprint changes.
    String fingerprint =
        (owners.leavesOutVfs(name, config) ? config : Fingerprint.of(pool.origin().fingerprint()))
            + (verdict.lingering() == 0 ? "" : "+" + verdict.lingering());
    return new PublishedPool(
        pool, fingerprint, pool.devices().size() == 0 && !registers, verdict.startCheck());
  }

  /**
   * The fingerprint of each pool's config. For a pool that leaves VFs out, it also covers the
   * config of the pools that take VFs.
   */
  private static Map<ResourceName, String> fingerprints(List<Pool> pools) {
    String ofVfs =
        pools.stream()
            .filter(pool -> pool.options().vfs() == PoolOptions.Vfs.TAKES)
            .map(pool -> pool.origin().fingerprint())
            .collect(Collectors.joining());
    return pools.stream()
        .collect(
            Collectors.toMap(
                Pool::name,
                pool ->
                    Fingerprint.of(
                        pool.origin().fingerprint()
                            + (pool.options().vfs() == PoolOptions.Vfs.LEAVES_OUT ? ofVfs : ""))));
  }
}
