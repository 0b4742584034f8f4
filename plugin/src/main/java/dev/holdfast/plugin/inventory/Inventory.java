package dev.holdfast.plugin.inventory;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.config.ConfigFiles;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostMounts;
import dev.holdfast.plugin.model.FileReport;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.PublishedPool;
import dev.holdfast.plugin.model.Snapshot;
import java.nio.file.Path;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Config and host in, snapshot out. {@code check} and serving both run this. For one thread. */
public final class Inventory {
  /** A change shows within this, plus the time to settle. */
  public static final Duration SCAN_INTERVAL = Duration.ofSeconds(2);

  /**
   * An editor's save takes several steps, so files are read once they have been still this long.
   */
  static final Duration CONFIG_QUIET = Duration.ofMillis(250);

  private static final Duration SOON = Duration.ofMillis(500);

  private final ConfigSource source;
  private final List<Family> families;
  private final ConfigFiles files;
  private final Scanner hardware;
  private final Path hostRoot;
  private final Storage labelStorage;
  private final InstantSource clock;
  private Optional<Map<String, String>> labels;
  private Plan plan = Plan.EMPTY;
  private String seenStamp = "";
  private Instant seenAt = Instant.MIN;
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
      AllocatedDevices holders,
      BooleanSupplier ownsNode,
      Function<String, Storage> storage,
      InstantSource clock) {
    this.source = source;
    this.hostRoot = host.root();
    this.families = loader.families();
    this.files = new ConfigFiles(source, loader, storage.apply("config.json"));
    this.hardware = new Scanner(host, holders, ownsNode, storage.apply("hardware.json"));
    this.labelStorage = storage.apply("labels.json");
    this.clock = clock;
    JsonValue stored = labelStorage.read();
    this.labels = stored.isPresent() ? Optional.of(stored.textFields()) : Optional.empty();
    hardware.recall();
  }

  /** Keeps them on the node, so that a restart during an API outage still serves. */
  public void setLabels(Map<String, String> nodeLabels) {
    Optional<Map<String, String>> next = Optional.of(new TreeMap<>(nodeLabels));
    if (!next.equals(labels)) {
      labels = next;
      planOutdated = true;
      labelStorage.write(next);
    }
  }

  /** Makes the next refresh read the files, changed or not. */
  public void forceReload() {
    loadedStamp = null;
  }

  /** Takes in what the pod before this one has stored since this one started. */
  public void recall() {
    hardware.recall();
  }

  /** Makes the next refresh look for other holders of every device on offer. */
  public void recheckHolders() {
    hardware.recheckHolders();
  }

  public Snapshot refresh() {
    Instant now = clock.instant();
    String stamp = source.stamp();
    if (!stamp.equals(seenStamp)) {
      seenStamp = stamp;
      seenAt = now;
    }
    if (loadedStamp == null
        || (!stamp.equals(loadedStamp) && Durations.elapsed(seenAt, CONFIG_QUIET, now))) {
      files.reload();
      loadedStamp = stamp;
      planOutdated = true;
      configUnsaved = true;
    }
    if (planOutdated) {
      plan = Plan.of(families, files.served(), labels, plan);
      planOutdated = false;
    }
    return snapshot(hardware.scan(plan.pools(), now));
  }

  /** Stores what the next start must know. Only the pod that serves may call this. */
  public void save() {
    hardware.save();
    if (configUnsaved) {
      files.save();
      configUnsaved = false;
    }
  }

  public Duration nextRefresh() {
    if (!seenStamp.equals(loadedStamp)) {
      return CONFIG_QUIET;
    }
    return hardware.isWaiting() ? SOON : SCAN_INTERVAL;
  }

  private Snapshot snapshot(Scanner.Findings findings) {
    List<Problem> general = new ArrayList<>(files.sourceProblems());
    general.addAll(plan.problems());
    if (plan.files().isEmpty() && general.isEmpty()) {
      general.add(
          new Problem(
              Problem.Severity.WARNING,
              Location.of(Text.some(source.paths(), 5)),
              "there is no config file, so nothing is served; add one"));
    }
    findings
        .troubles()
        .forEach(trouble ->
            general.add(new Problem(Problem.Severity.WARNING, Location.of("host"), trouble)));
    List<FileReport> reports =
        plan.files().stream()
            .map(file -> {
              Stream<Problem> discovered =
                  findings.offers().stream()
                      .map(PublishedPool::pool)
                      .filter(pool -> file.resources().contains(pool.name()))
                      .flatMap(pool -> pool.problems().stream());
              return new FileReport(
                  file.name(),
                  withWarnings(file),
                  Stream.concat(file.problems().stream(), discovered).toList(),
                  file.lastGood(),
                  file.resources());
            })
            .toList();
    if (PublishedPool.anyEmpty(findings.offers())) {
      HostMounts.missing(hostRoot)
          .ifPresent(
              why -> general.add(new Problem(Problem.Severity.WARNING, Location.of("host"), why)));
    }
    return new Snapshot(findings.offers(), reports, general, plan.awaitsLabels());
  }

  /** A misspelt key changes no pool, and is an edit that the operator must hear of. */
  private static String withWarnings(FileReport file) {
    List<String> warnings =
        file.problems().stream()
            .filter(problem -> problem.severity() == Problem.Severity.WARNING)
            .map(Problem::message)
            .toList();
    return warnings.isEmpty() ? file.fingerprint() : Fingerprint.of(file.fingerprint() + warnings);
  }
}
