package dev.holdfast.plugin.inventory;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.inventory.PoolChoice.Kept;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Snapshot.FileReport;
import dev.holdfast.plugin.model.Snapshot.PublishedPool;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Adds what a scan has found to the reports of the config files. */
final class FileReports {
  private FileReports() {}

  /** A file that is gone, or for other nodes, has a report for as long as its pools are kept. */
  static List<FileReport> of(Plan plan, Scanner.Result scan) {
    Map<String, FileReport> reports = new LinkedHashMap<>();
    plan.files().forEach(file -> reports.put(file.name(), file));
    scan.kept().stream()
        .filter(kept -> kept.version().definition().isAdvertised())
        .collect(
            Collectors.groupingBy(FileReports::fileOf, LinkedHashMap::new, Collectors.toList()))
        .forEach((name, kept) -> {
          FileReport none = new FileReport(name, "", "", List.of(), false, List.of());
          reports.put(name, withKept(reports.getOrDefault(name, none), kept));
        });
    return reports.values().stream().map(file -> withDiscovered(file, scan.pools())).toList();
  }

  private static String fileOf(Kept kept) {
    return kept.reason() instanceof PoolChoice.SelectsNone selectsNone
        ? selectsNone.edit().file().name()
        : kept.version().file().name();
  }

  private static FileReport withKept(FileReport file, List<Kept> kept) {
    Map<PoolChoice.Reason, List<ResourceName>> byReason = new LinkedHashMap<>();
    kept.forEach(each ->
        byReason.computeIfAbsent(each.reason(), _ -> new ArrayList<>()).add(each.version().name()));
    List<Problem> problems = new ArrayList<>();
    byReason.forEach((reason, names) -> problems.add(rejection(file.name(), reason, names)));
    problems.addAll(file.problems());
    return new FileReport(
        file.name(),
        file.fingerprint(),
        kept.getFirst().version().sha256(),
        problems,
        file.lastGood() || file.problems().stream().noneMatch(Problem::isError),
        Stream.concat(file.resources().stream(), kept.stream().map(each -> each.version().name()))
            .distinct()
            .toList());
  }

  private static Problem rejection(
      String file, PoolChoice.Reason reason, List<ResourceName> names) {
    String pools = Text.some(names, 3);
    ResourceName first = names.getFirst();
    String confirm =
        (" If the loss is meant, remove the pool from the config, expect 0 of it on those nodes"
                + " (%s=0 in WATCHDOG_EXPECT), or run \"holdfast-watchdog forget %s\" on this node")
            .formatted(first, first);
    Location at = Location.of(file);
    return switch (reason) {
      case PoolChoice.NoConfig _ ->
          Problem.error(
              at,
              "this file is gone and no config file is left, which would withdraw "
                  + pools
                  + ". Put the config back; helm upgrade needs the files again, or --reuse-values."
                  + confirm);
      case PoolChoice.UnreadFile(String name) ->
          Problem.error(
              at,
              "no longer defines %s, which may have moved to %s. Correct the errors in that file."
                      .formatted(pools, Text.quote(name))
                  + confirm);
      case PoolChoice.NodeDeselected _ ->
          Problem.error(
              at,
              "its edited nodeSelector does not match this node, which would withdraw "
                  + pools
                  + ". Correct the nodeSelector."
                  + confirm);
      case PoolChoice.SelectsNone(var edit, String why) ->
          Problem.error(
              edit.definition().location(),
              "as edited, %s has no device, although its devices are still there: %s. Correct the pool."
                      .formatted(pools, Text.shorten(why, 300))
                  + confirm);
      case PoolChoice.TooLarge(String excess) ->
          Problem.error(at, "the new config is not applied, because " + excess);
    };
  }

  private static FileReport withDiscovered(FileReport file, List<PublishedPool> pools) {
    List<Problem> problems = new ArrayList<>(file.problems());
    pools.stream()
        .map(PublishedPool::pool)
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
