package dev.holdfast.plugin.discovery;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.core.model.Fingerprint;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot.FileReport;
import dev.holdfast.plugin.discovery.PoolChoice.Kept;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Adds what a scan has found to the reports of the config files. */
final class FileReports {
  private FileReports() {}

  /** A file that is gone, or for other nodes, has a report for as long as its pools are kept. */
  static List<FileReport> of(
      Plan plan, List<Kept> keptPools, List<Pool> pools, List<Problem> general) {
    Map<String, FileReport> reports = new LinkedHashMap<>();
    plan.files().forEach(file -> reports.put(file.name(), file));
    // For any other reason, the default CPU pool is kept only beside pools that are reported.
    List<Kept> reported =
        keptPools.stream()
            .filter(kept ->
                kept.version().isAdvertised() || kept.reason() instanceof PoolChoice.IgnoredKey)
            .toList();
    byFile(reported, FileReports::fileAtFault)
        .forEach((name, kept) -> reports.put(name, withRejections(reportOf(name, reports), kept)));
    byFile(reported, kept -> kept.version().file().name())
        .forEach((name, kept) -> reports.put(name, withServed(reportOf(name, reports), kept)));
    return reports.values().stream().map(file -> withFound(file, general, pools)).toList();
  }

  private static Map<String, List<Kept>> byFile(List<Kept> kept, Function<Kept, String> file) {
    return kept.stream()
        .collect(Collectors.groupingBy(file, LinkedHashMap::new, Collectors.toList()));
  }

  private static FileReport reportOf(String name, Map<String, FileReport> reports) {
    return reports.getOrDefault(name, new FileReport(name, "", "", List.of(), false, List.of()));
  }

  /** The edit can be in another file than the version that goes on serving, such as a canary. */
  private static String fileAtFault(Kept kept) {
    return kept.reason() instanceof PoolChoice.SelectsNone selectsNone
        ? selectsNone.edit().file().name()
        : kept.version().file().name();
  }

  private static FileReport withRejections(FileReport file, List<Kept> kept) {
    Map<PoolChoice.Reason, List<PoolVersion>> byReason = new LinkedHashMap<>();
    kept.forEach(each ->
        byReason.computeIfAbsent(each.reason(), _ -> new ArrayList<>()).add(each.version()));
    boolean hasErrors = file.problems().stream().anyMatch(Problem::isError);
    if (hasErrors && file.lastGood()) {
      // These quote an earlier version of the file, which the operator has since edited.
      byReason
          .keySet()
          .removeIf(reason ->
              reason instanceof PoolChoice.SelectsNone || reason instanceof PoolChoice.IgnoredKey);
    }
    List<Problem> problems = new ArrayList<>();
    byReason.forEach((reason, pools) -> problems.add(rejection(file.name(), reason, pools)));
    problems.addAll(file.problems());
    List<ResourceName> servedByAnother =
        kept.stream()
            .map(Kept::version)
            .filter(version -> !version.file().name().equals(file.name()))
            .map(PoolVersion::name)
            .toList();
    return new FileReport(
        file.name(),
        file.fingerprint(),
        file.sha256(),
        problems,
        file.lastGood() || !hasErrors,
        file.resources().stream().filter(name -> !servedByAnother.contains(name)).toList());
  }

  private static FileReport withServed(FileReport file, List<Kept> kept) {
    return new FileReport(
        file.name(),
        file.fingerprint(),
        kept.getFirst().version().sha256(),
        file.problems(),
        file.lastGood(),
        Stream.concat(
                file.resources().stream(),
                resources(kept.stream().map(Kept::version).toList()).stream())
            .distinct()
            .toList());
  }

  private static Problem rejection(String file, PoolChoice.Reason reason, List<PoolVersion> kept) {
    String pools =
        Text.some(
            kept.stream()
                .map(pool -> pool.isAdvertised() ? pool.name().toString() : "the default CPU pool")
                .toList(),
            4);
    List<ResourceName> names = resources(kept);
    String text =
        switch (reason) {
          case PoolChoice.NoConfig _ ->
              "no config file is left, which would withdraw %s. Put all the files back, with helm rollback or another helm upgrade"
                  .formatted(pools);
          case PoolChoice.UnreadFile(String name) ->
              "no longer defines %s, which may have moved to %s. Correct the errors in that file"
                  .formatted(pools, Text.quote(name));
          case PoolChoice.NodeDeselected(Map<String, String> wanted) ->
              "its nodeSelector now asks for %s, which this node lacks, so %s would be withdrawn. Correct the nodeSelector"
                  .formatted(Text.shorten(wanted.toString(), 200), pools);
          case PoolChoice.IgnoredKey(String key) ->
              "the edit would shrink or withdraw %s, and its new key %s is not understood. Correct or remove that key"
                  .formatted(pools, Text.quote(key));
          case PoolChoice.Overlap(List<ResourceName> takers) ->
              "the edit would leave %s no device, because %s would take them all. Correct the selectors that overlap"
                  .formatted(pools, Text.some(takers, 3));
          case PoolChoice.SelectsNone(var _, String why) ->
              "the edit would leave %s no device, though the hardware is still there (%s). Correct the edit"
                  .formatted(pools, Text.shorten(why, 300));
          case PoolChoice.TooLarge(String excess) ->
              "the new config is not applied, because " + excess;
        };
    return Problem.error(
        reason instanceof PoolChoice.SelectsNone(var edit, var _)
            ? edit.definition().location()
            : Location.of(file),
        reason instanceof PoolChoice.TooLarge || names.isEmpty()
            ? text
            : text + howToConfirm(names));
  }

  private static List<ResourceName> resources(List<PoolVersion> pools) {
    return pools.stream().filter(PoolVersion::isAdvertised).map(PoolVersion::name).toList();
  }

  private static String howToConfirm(List<ResourceName> names) {
    String resource = names.size() == 1 ? names.getFirst().toString() : "RESOURCE";
    return (". If the loss is meant, remove the pool from the config, expect 0 of it on those nodes"
            + " (%s=0 in watchdog.expect or WATCHDOG_EXPECT), or run \"holdfast-watchdog forget"
            + " %s\" in this node's Holdfast pod")
        .formatted(resource, resource);
  }

  /** Whether a problem of the whole config names this file, and so belongs in its report. */
  static boolean isErrorOf(FileReport file, Problem problem) {
    return problem.isError() && problem.location().file().equals(file.name());
  }

  private static FileReport withFound(FileReport file, List<Problem> general, List<Pool> pools) {
    List<Problem> problems = new ArrayList<>(file.problems());
    general.stream().filter(problem -> isErrorOf(file, problem)).forEach(problems::add);
    pools.stream()
        .filter(pool -> file.resources().contains(pool.name()))
        .forEach(pool -> problems.addAll(pool.report().problems()));
    return new FileReport(
        file.name(), fingerprint(file), file.sha256(), problems, file.lastGood(), file.resources());
  }

  /** Covers the warnings too: a misspelt key changes no pool, but the edit must be reported. */
  private static String fingerprint(FileReport file) {
    List<String> warnings =
        file.problems().stream()
            .filter(problem -> problem.severity() == Problem.Severity.WARNING)
            .map(Problem::message)
            .toList();
    return warnings.isEmpty() ? file.fingerprint() : Fingerprint.of(file.fingerprint() + warnings);
  }
}
