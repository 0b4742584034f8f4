package dev.holdfast.plugin.core.reboot;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.AnswerPart;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.DeviceFiles;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.reboot.StoredPools.Offer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps {@link StoredPools} equal to what the plugin serves. */
public final class PoolStore {
  private static final Logger LOG = LoggerFactory.getLogger(PoolStore.class);

  /**
   * The most devices with IDs of their own that pools.json has for one pool, since each needs its
   * own stored answer. holdfast-boot covers held devices beyond that too, because the kubelet's
   * checkpoint has their answers.
   */
  private static final int MAX_NAMED = 1024;

  /** What a pool's answers were worked out from. */
  private record Source(
      String name,
      String fingerprint,
      int devices,
      int grants,
      Optional<ContainerAllocation> fixed) {}

  private final Storage file;
  private final Storage podFile;
  private final String podUid;
  private final Path stateDir;
  private @Nullable List<Source> stored;
  // The identity of pools.json as this process left it. Each plugin that begins to serve replaces
  // that file.
  private volatile Optional<String> ownFile = Optional.empty();

  public PoolStore(StateDirectory state, String podUid) {
    this.podUid = podUid;
    podFile = state.open(StoredPools.POD);
    file = state.open(StoredPools.FILE);
    stateDir = state.path();
  }

  /** Does nothing if a successor has stored its pools since. Any thread may call this. */
  public void markStopped() {
    if (isOwnFile()) {
      new StateFile(stateDir, StoredPools.STOPPED).write(Json.object());
    }
  }

  void save(Snapshot snapshot) {
    // A new pod that fails its takeover also writes stopped.json when it exits, so the serving
    // plugin must keep deleting that file.
    var _ = stateDir.resolve(StoredPools.STOPPED).toFile().delete();
    // Another pod of a rollout can write pod.json at any time, and leave pools.json alone. If that
    // pod's UID stayed, holdfast-boot would take Holdfast to be uninstalled, and list nothing.
    if (!podFile.read().get("uid").text().equals(podUid)
        && podFile.write(Json.object().with("uid", podUid))) {
      // That pod may have stored its own pools too, so the next usable snapshot is written again.
      stored = null;
    }
    List<Source> sources = snapshot.published().stream().map(PoolStore::source).toList();
    if (snapshot.isUsable() && !(sources.equals(stored) && isOwnFile())) {
      stored = sources;
      write(snapshot);
    }
    ownFile = fileIdentity();
  }

  private boolean isOwnFile() {
    return fileIdentity().equals(ownFile);
  }

  private Optional<String> fileIdentity() {
    return Directories.identity(stateDir.resolve(StoredPools.FILE));
  }

  private void write(Snapshot snapshot) {
    Map<String, List<Offer>> offers = new TreeMap<>();
    for (Pool pool : snapshot.pools()) {
      // Only this plugin's Allocate keeps overlapping pools apart.
      Set<String> contested =
          pool.allocator() instanceof Allocator.Guarded guarded ? guarded.contestedIds() : Set.of();
      offers.put(pool.name().toString(), offers(pool, contested));
    }
    file.write(new StoredPools(offers).toJson());
  }

  private static Source source(Snapshot.PublishedPool published) {
    Pool pool = published.pool();
    int devices =
        pool.devices() instanceof Devices.Listed(List<Device> list)
            ? list.hashCode()
            : pool.devices().hashCode();
    return new Source(
        pool.name().toString(),
        published.fingerprint(),
        devices,
        pool.grants().hashCode(),
        pool.allocator().unguarded().forAnyIds());
  }

  private static List<Offer> offers(Pool pool, Set<String> contested) {
    Allocator allocator = pool.allocator().unguarded();
    Optional<ContainerAllocation> fixed = allocator.forAnyIds();
    if (pool.devices() instanceof Devices.Numbered numbered && fixed.isPresent()) {
      return List.of(
          new Offer(
              numbered.healthyCount(),
              List.of(),
              -1,
              new AnswerPart(fixed.get(), Map.of()),
              false,
              Map.of()));
    }
    Map<Offer, List<String>> idsByOffer = new LinkedHashMap<>();
    for (Device device :
        pool.devices().list().stream()
            .filter(each -> each.healthy() && !contested.contains(each.id()))
            .limit(MAX_NAMED)
            .toList()) {
      try {
        AnswerPart part =
            allocator instanceof Allocator.PerDevice perDevice
                ? perDevice.part(device.id())
                : new AnswerPart(allocator.answer(List.of(device.id())), Map.of());
        boolean alone = !(allocator instanceof Allocator.PerDevice) && fixed.isEmpty();
        Offer offer =
            new Offer(
                0,
                List.of(),
                device.numaNode().orElse(-1),
                part,
                alone,
                deviceInfo(pool, device, part.answer()));
        idsByOffer.computeIfAbsent(offer, _ -> new ArrayList<>()).add(device.id());
      } catch (IOException e) {
        LOG.debug("{}: no answer is stored for {}: {}", pool.name(), device.id(), Text.cause(e));
      }
    }
    List<Offer> offers = new ArrayList<>();
    idsByOffer.forEach((offer, ids) -> offers.add(offer.named(ids)));
    return offers;
  }

  private static Map<String, String> deviceInfo(
      Pool pool, Device device, ContainerAllocation answer) {
    Map<String, String> files = new TreeMap<>();
    for (DeviceFiles kind : pool.attached(DeviceFiles.class)) {
      String name = kind.nameOf().apply(device.id());
      answer.files().stream()
          .filter(each -> each.path().equals(kind.directory().resolve(name)))
          .forEach(each -> files.put(name, each.content()));
    }
    return files;
  }
}
