package dev.holdfast.plugin.inventory;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.process.ThreadOwner;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.config.ConfigFiles;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostMounts;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.plugin.model.Snapshot.FileReport;
import dev.holdfast.plugin.model.Snapshot.PublishedPool;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns the config files and the host into a snapshot of the node's pools, for both {@code check}
 * and serving. The first thread to call it owns it, and a call from any other throws.
 */
public final class Inventory {
  /** A change shows within this, plus the time to settle. */
  public static final Duration SCAN_INTERVAL = Duration.ofSeconds(2);

  /** An editor saves in several steps, so files are read once they are unchanged for this long. */
  static final Duration CONFIG_QUIET = Duration.ofMillis(250);

  private static final String LABELS = "labels.json";
  private static final Duration SETTLING_INTERVAL = Duration.ofMillis(500);

  private final ThreadOwner thread = new ThreadOwner();
  private final ConfigSource source;
  private final List<Family> families;
  private final ConfigFiles files;
  private final LastGoodPools lastGood;
  private final Scanner scanner;
  private final HostFiles hostFiles;
  private final Storage labelStorage;
  private final InstantSource clock;
  private Optional<Map<String, String>> labels;
  private Plan plan;
  private String latestStamp = "";
  private Instant stampChangedAt = Instant.MIN;
  private @Nullable String loadedStamp;
  private boolean planOutdated = true;
  private boolean configUnsaved;

  /**
   * @param ownsNode false while the pod before this one runs
   * @param storage opens a stored file by its name
   */
  public Inventory(
      ConfigSource source,
      ConfigLoader loader,
      Host host,
      AllocatedDevices kubelet,
      BooleanSupplier ownsNode,
      Function<String, Storage> storage,
      InstantSource clock) {
    this.source = source;
    this.hostFiles = host.files();
    this.families = loader.families();
    this.files = new ConfigFiles(source, loader, storage.apply("config.json"));
    this.lastGood = new LastGoodPools(storage.apply("last-good.json"));
    this.scanner = new Scanner(host, kubelet, ownsNode, lastGood, storage);
    this.labelStorage = storage.apply(LABELS);
    this.clock = clock;
    this.labels = labelsIn(labelStorage);
    files.restore();
    this.plan = Plan.of(families, List.of(), labels, List.of());
    lastGood.load(files, () -> Plan.of(families, files.served(), labels, List.of()).pools());
    scanner.load();
  }

  /** The labels that the plugin which has this state directory was last sent. */
  public static Optional<Map<String, String>> storedLabels(StateDirectory state) {
    return labelsIn(state.open(LABELS));
  }

  private static Optional<Map<String, String>> labelsIn(Storage storage) {
    return Optional.of(storage.read()).filter(JsonValue::isPresent).map(JsonValue::textFields);
  }

  /** Stores the labels on the node, so that a restart during an API outage still serves. */
  public void setLabels(Map<String, String> nodeLabels) {
    thread.check();
    Optional<Map<String, String>> next = Optional.of(new TreeMap<>(nodeLabels));
    if (!next.equals(labels)) {
      labels = next;
      planOutdated = true;
      labelStorage.write(next);
    }
  }

  /** Makes the next refresh read the files, changed or not. */
  public void forceReload() {
    thread.check();
    loadedStamp = null;
  }

  /** Loads what the pod before this one has stored since this one started. */
  public void loadStoredState() {
    thread.check();
    scanner.load();
  }

  /** Makes the next refresh read the host in full. */
  public void rescan() {
    thread.check();
    scanner.rescan();
  }

  /** Applies the loss of a pool whose last good version serves, or of all if the name is empty. */
  public void confirmLoss(String resource) {
    thread.check();
    scanner.confirmLoss(name -> resource.isEmpty() || name.toString().equals(resource));
  }

  public Snapshot refresh() {
    thread.check();
    Instant now = clock.instant();
    String stamp = source.stamp();
    if (!stamp.equals(latestStamp)) {
      latestStamp = stamp;
      stampChangedAt = now;
    }
    if (loadedStamp == null
        || (!stamp.equals(loadedStamp) && Durations.elapsed(stampChangedAt, CONFIG_QUIET, now))) {
      files.reload();
      loadedStamp = stamp;
      planOutdated = true;
      configUnsaved = true;
    }
    if (planOutdated) {
      List<PoolDefinition> serving =
          lastGood.entries().stream().map(entry -> entry.version().definition()).toList();
      plan = Plan.of(families, files.served(), labels, serving);
      planOutdated = false;
    }
    return snapshot(scanner.scan(plan, now));
  }

  /** Stores what the next start must know. Only the pod that serves may call this. */
  public void save() {
    thread.check();
    scanner.save();
    lastGood.save();
    if (configUnsaved) {
      files.save();
      configUnsaved = false;
    }
  }

  /** As of the last refresh. */
  public Plan plan() {
    thread.check();
    return plan;
  }

  /** The pools of every file that the last refresh read, whichever nodes it is for. */
  public List<PoolDefinition> everyPool() {
    thread.check();
    return plan.everyPool().stream().map(PoolVersion::definition).toList();
  }

  /** Lets another thread take over. */
  void releaseThread() {
    thread.release();
  }

  public Duration nextRefresh() {
    thread.check();
    if (!latestStamp.equals(loadedStamp)) {
      return CONFIG_QUIET;
    }
    return scanner.isWaiting() ? SETTLING_INTERVAL : SCAN_INTERVAL;
  }

  private Snapshot snapshot(Scanner.Result scan) {
    List<Problem> general = new ArrayList<>(files.sourceProblems());
    general.addAll(plan.problems());
    List<FileReport> reports = FileReports.of(plan, scan, general);
    // The watchdog goes by a file's name, so each name must be reported only once.
    reports.forEach(file -> general.removeIf(problem -> FileReports.isErrorOf(file, problem)));
    if (reports.isEmpty() && general.isEmpty()) {
      String paths = Text.some(source.paths(), 5);
      String text =
          plan.hasNoFile()
              ? "there is no config file, so nothing is served; add one"
              : "no file's nodeSelector matches this node, so nothing is served; label the node if"
                  + " it should have devices";
      general.add(warning(paths, text));
    }
    scan.unadvertised().forEach(pool -> general.addAll(pool.report().problems()));
    scan.failedReads().forEach(failure -> general.add(warning("host", failure)));
    if (PublishedPool.anyEmpty(scan.pools())) {
      HostMounts.missing(hostFiles).ifPresent(why -> general.add(warning("host", why)));
    }

    return new Snapshot(
        scan.pools(), scan.unadvertised(), reports, general, plan.awaitsLabels(), scan.ownership());
  }

  private static Problem warning(String place, String text) {
    return new Problem(Problem.Severity.WARNING, Location.of(place), text);
  }
}
