package dev.holdfast.plugin.config;

import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.model.Snapshot.FileReport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The pools that this node's config asks for, in discovery order.
 *
 * @param files those that are for this node
 * @param otherFiles the names of those that are for other nodes
 * @param otherProblems the problems of the configs that are for other nodes
 */
public record Plan(
    List<PoolDefinition> pools,
    List<FileReport> files,
    List<Problem> problems,
    boolean awaitsLabels,
    List<String> otherFiles,
    List<Problem> otherProblems) {
  public static final Plan EMPTY =
      new Plan(List.of(), List.of(), List.of(), false, List.of(), List.of());

  /** Chooses this node's files first, then resolves name conflicts among them. */
  public static Plan of(
      List<Family> families,
      Collection<ConfigFiles.Served> files,
      Optional<Map<String, String>> labels,
      Plan previous) {
    Problems general = new Problems();
    NodeChoice choice = new NodeChoice(families, files, labels, general);
    PoolOwners owners =
        new PoolOwners(
            files.stream().flatMap(choice::configsOf).toList(),
            choice::isUndecided,
            previous.pools());
    List<FileReport> reports = new ArrayList<>();
    List<String> otherFiles = new ArrayList<>();
    List<Problem> otherProblems = new ArrayList<>();
    for (ConfigFiles.Served served : files) {
      Optional<List<Problem>> own = choice.problemsFor(served);
      own.ifPresentOrElse(
          problems -> reports.add(report(served, problems, choice, owners)),
          () -> otherFiles.add(served.file().source().name()));
      served.problems().stream()
          .filter(problem -> !own.orElse(List.of()).contains(problem))
          .forEach(otherProblems::add);
    }
    return new Plan(
        owners.inDiscoveryOrder(),
        reports,
        general.all(),
        choice.awaitsLabels(),
        otherFiles,
        otherProblems);
  }

  private static FileReport report(
      ConfigFiles.Served served, List<Problem> found, NodeChoice choice, PoolOwners owners) {
    Problems problems = new Problems();
    found.forEach(problems::add);
    List<PoolDefinition> kept =
        choice
            .configsOf(served)
            .flatMap(config -> owners.servedFrom(config, problems).stream())
            .toList();
    ConfigText text = served.file().source();
    return new FileReport(
        text.name(),
        Fingerprint.of(
            kept.stream().map(pool -> pool.name() + pool.fingerprint()).toList().toString()),
        served.file().parts().isEmpty() ? "" : text.sha256(),
        problems.all(),
        served.lastGood(),
        kept.stream().filter(PoolDefinition::isAdvertised).map(PoolDefinition::name).toList());
  }
}
