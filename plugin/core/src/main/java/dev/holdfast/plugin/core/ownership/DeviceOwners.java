package dev.holdfast.plugin.core.ownership;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.OwnershipReport;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.plugin.core.model.Targets;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Decides what the pools may offer. The kubelet counts devices by resource name and ID, so it would
 * give the same hardware to a second pod under any other name.
 *
 * <p>This keeps what must be known from scan to scan, and {@link Judge} has the rules.
 */
public final class DeviceOwners {
  /**
   * The verdict on each pool of one scan.
   *
   * @param withdrawn the resources that have left the config and have a stale answer. They must be
   *     registered with no devices, since the kubelet asks only its plugin before a container
   *     starts
   */
  public record Decision(
      Map<ResourceName, Verdict> verdicts,
      Map<ResourceName, StartCheck> withdrawn,
      OwnershipReport report) {
    public Verdict on(ResourceName pool) {
      return Objects.requireNonNull(verdicts.get(pool));
    }
  }

  private final AllocatedDevices kubelet;
  private final BooleanSupplier ownsNode;
  private final Moves moves;
  private final StoredAnswers answers;
  private final PodNames names;
  private final StartChecks startChecks;

  /**
   * By pool, the config under which it has left VFs out. Under that config the VFs stay out even if
   * the pool's other hardware fails.
   */
  private final Map<String, String> leavesOutUnder = new TreeMap<>();

  private Records records = new Records(List.of(), Optional.empty(), false);
  private Instant validUntil = Instant.MIN;

  /**
   * @param ownsNode false while the pod before this one runs
   * @param storage opens a stored file by its name
   */
  public DeviceOwners(
      AllocatedDevices kubelet, BooleanSupplier ownsNode, Function<String, Storage> storage) {
    this.kubelet = kubelet;
    this.ownsNode = ownsNode;
    moves = new Moves(kubelet);
    answers = new StoredAnswers(storage.apply("answers.json"), storage.apply("reboot.json"));
    names = new PodNames(kubelet);
    startChecks = new StartChecks(kubelet, names);
  }

  /**
   * Decides on the pools as discovery has found them, and records what they will offer.
   *
   * @param config the fingerprint of a pool's config
   */
  public Decision decide(
      List<Pool> pools, Function<ResourceName, String> config, Targets.Lookup host, Instant now) {
    records = read();
    List<Held> held = records.held();
    names.beginScan(held, now);
    Targets targets = host.find(namesToLookUp(pools, held));
    Overlaps overlaps =
        new Overlaps(pools, targets, pool -> leavesOutVfs(pool, config.apply(pool)));
    StoredAnswers.Findings found = answers.check(pools, records, targets, now);
    Map<Held, StoredAnswers.Fault> stale = found.stale();
    Judge judge = new Judge(pools, overlaps, records, found, moves, names, now);
    Map<ResourceName, Verdict> verdicts = new HashMap<>();
    for (Pool pool : pools) {
      verdicts.put(
          pool.name(), judge.verdict(pool, startChecks.of(pool, held, stale, now), kubelet));
      if (overlaps.leavesOut(pool.name().toString())) {
        leavesOutUnder.put(pool.name().toString(), config.apply(pool.name()));
      }
    }
    Map<ResourceName, StartCheck> withdrawn = new TreeMap<>();
    for (Held holder : stale.keySet()) {
      ResourceName name = ResourceName.parse(holder.resource());
      if (!verdicts.containsKey(name) && !withdrawn.containsKey(name) && judge.isUnserved(name)) {
        withdrawn.put(name, startChecks.of(Pool.empty(name), held, stale, now));
      }
    }
    OwnershipReport report = judge.finish();
    validUntil = judge.waits() ? now : names.nextCall();
    return new Decision(verdicts, withdrawn, report);
  }

  /** Whether the last decision would be the same now, if the pools and the host are. */
  public boolean isCurrent(Instant now) {
    return now.isBefore(validUntil) && read().equals(records);
  }

  /** Whether the pool has left VFs out under this config. It stays so if those VFs vanish. */
  public boolean leavesOutVfs(ResourceName pool, String config) {
    return config.equals(leavesOutUnder.get(pool.toString()));
  }

  /** Whether the pool has offered this hardware, in this process or an earlier one. */
  public boolean wasOffered(String hardware, ResourceName pool) {
    return moves.wasOffered(hardware, pool);
  }

  /** Adds what an earlier process has stored. {@code stored} is as from {@link #toJson}. */
  public void load(JsonValue stored) {
    moves.merge(stored);
    stored.get("leavesOut").textFields().forEach(leavesOutUnder::putIfAbsent);
    answers.load();
    validUntil = Instant.MIN;
  }

  /** Stores the answers. The caller stores {@link #toJson} whenever {@link #revision} changes. */
  public void save() {
    answers.save();
  }

  public Json.Builder toJson() {
    return moves.toJson().with("leavesOut", new TreeMap<>(leavesOutUnder));
  }

  public int revision() {
    return Objects.hash(moves.revision(), leavesOutUnder);
  }

  static String unreadable(IOException cause) {
    return "the kubelet's checkpoint cannot be read (" + Text.cause(cause) + ")";
  }

  private Records read() {
    // Known before the checkpoint is read, so that it has all that the old pod gave out.
    boolean owner = ownsNode.getAsBoolean();
    try {
      return new Records(kubelet.held(), Optional.empty(), owner);
    } catch (IOException e) {
      return new Records(records.held(), Optional.of(unreadable(e)), owner);
    }
  }

  /** A function's own nodes need no look-up: discovery has found them below it. */
  private static List<String> namesToLookUp(List<Pool> pools, List<Held> held) {
    Stream<String> borrowed =
        pools.stream()
            .flatMap(pool -> pool.grants().stream())
            .filter(grant -> grant.kind().borrowsFunction())
            .flatMap(grant -> grant.hardware().stream());
    return Stream.concat(borrowed, held.stream().flatMap(Held::hardware)).distinct().toList();
  }
}
