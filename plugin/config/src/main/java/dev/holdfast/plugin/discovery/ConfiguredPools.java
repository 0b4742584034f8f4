package dev.holdfast.plugin.discovery;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.config.ConfigFiles;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.core.api.Config;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot.FileReport;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostMounts;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the plan of the node's pools equal to the config files, for both {@code check} and serving.
 */
public final class ConfiguredPools implements Config {
  /** An editor saves in several steps, so files are read once they are unchanged for this long. */
  static final Duration CONFIG_QUIET = Duration.ofMillis(250);

  private static final String LABELS = "labels.json";
  private static final Duration SETTLING_INTERVAL = Duration.ofMillis(500);

  private final ConfigSource source;
  private final List<Family> families;
  private final ConfigFiles files;
  private final LastGoodPools lastGood;
  private final HostScanner scanner;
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

  /** {@code storage} opens a stored file by its name. */
  public ConfiguredPools(
      ConfigSource source,
      ConfigLoader loader,
      Host host,
      Function<String, Storage> storage,
      InstantSource clock) {
    this.source = source;
    this.hostFiles = host.files();
    this.families = loader.families();
    this.files = new ConfigFiles(source, loader, storage.apply("config.json"));
    this.lastGood = new LastGoodPools(storage.apply("last-good.json"));
    this.scanner = new HostScanner(host, lastGood, this::plan, clock);
    this.labelStorage = storage.apply(LABELS);
    this.clock = clock;
    this.labels = labelsIn(labelStorage);
    files.restore();
    this.plan = Plan.of(families, List.of(), labels, List.of());
    lastGood.load(files, () -> Plan.of(families, files.served(), labels, List.of()).pools());
  }

  public Parts parts() {
    return new Parts(scanner, this, scanner, List.of());
  }

  /** The labels that the plugin which has this state directory was last sent. */
  public static Optional<Map<String, String>> storedLabels(StateDirectory state) {
    return labelsIn(state.open(LABELS));
  }

  private static Optional<Map<String, String>> labelsIn(Storage storage) {
    return Optional.of(storage.read()).filter(JsonValue::isPresent).map(JsonValue::textFields);
  }

  /** Stores the labels on the node, so that a restart during an API outage still serves. */
  @Override
  public void setLabels(Map<String, String> nodeLabels) {
    Optional<Map<String, String>> next = Optional.of(new TreeMap<>(nodeLabels));
    if (!next.equals(labels)) {
      labels = next;
      planOutdated = true;
      labelStorage.write(next);
    }
  }

  /** Makes the next scan read the files, changed or not. */
  @Override
  public void reload() {
    loadedStamp = null;
  }

  @Override
  public void confirmLoss(String resource) {
    scanner.confirmLoss(name -> resource.isEmpty() || name.toString().equals(resource));
  }

  @Override
  public void readChanges() {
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
  }

  @Override
  public void save() {
    lastGood.save();
    if (configUnsaved) {
      files.save();
      configUnsaved = false;
    }
  }

  /** As of the last scan. */
  public Plan plan() {
    return plan;
  }

  /** The pools of every file that the last scan read, whichever nodes it is for. */
  public List<PoolDefinition> everyPool() {
    return plan.everyPool().stream().map(PoolVersion::definition).toList();
  }

  @Override
  public Duration nextScan() {
    if (!latestStamp.equals(loadedStamp)) {
      return CONFIG_QUIET;
    }
    return scanner.isWaiting() ? SETTLING_INTERVAL : Scanner.INTERVAL;
  }

  @Override
  public Report report(List<Pool> advertised, List<Pool> unadvertised, Optional<Problem> failure) {
    HostScanner.Outcome scan = scanner.endScan();
    List<Problem> general = new ArrayList<>(files.sourceProblems());
    general.addAll(plan.problems());
    failure.ifPresent(general::add);
    List<FileReport> reports = FileReports.of(plan, scan.kept(), advertised, general);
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
    unadvertised.forEach(pool -> general.addAll(pool.report().problems()));
    scan.failedReads().forEach(read -> general.add(warning("host", read)));
    if (Pool.anyEmpty(advertised)) {
      HostMounts.missing(hostFiles).ifPresent(why -> general.add(warning("host", why)));
    }

    return new Report(reports, general, plan.awaitsLabels());
  }

  private static Problem warning(String place, String text) {
    return new Problem(Problem.Severity.WARNING, Location.of(place), text);
  }
}
