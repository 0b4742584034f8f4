package dev.holdfast.plugin.config;

import dev.holdfast.plugin.core.model.Fingerprint;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot.FileReport;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.syntax.Problems;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The pools that this node's config asks for, in discovery order.
 *
 * @param everyPool the pools of every file, whichever nodes it is for
 * @param files those that are for this node
 * @param otherFiles the names of those that are for other nodes
 * @param otherProblems the problems of the configs that are for other nodes
 * @param unread a file for this node that has errors, and so may have pools that are not known
 * @param ignoredKeys by the name of each file
 */
public record Plan(
    List<PoolVersion> pools,
    List<PoolVersion> everyPool,
    List<FileReport> files,
    List<Problem> problems,
    Optional<Map<String, String>> labels,
    boolean awaitsLabels,
    List<String> otherFiles,
    List<Problem> otherProblems,
    Optional<String> unread,
    Map<String, Set<String>> ignoredKeys) {

  /**
   * Chooses this node's files first, then resolves name conflicts among them in favour of the pools
   * that serve already.
   */
  public static Plan of(
      List<Family> families,
      Collection<ConfigFiles.Served> files,
      Optional<Map<String, String>> labels,
      List<PoolDefinition> serving) {
    Problems general = new Problems();
    Set<String> servingConfigs =
        serving.stream().map(pool -> pool.location().file()).collect(Collectors.toSet());
    NodeChoice choice = new NodeChoice(families, files, labels, servingConfigs, general);
    PoolOwners owners =
        new PoolOwners(
            files.stream().flatMap(choice::configsOf).toList(), choice::isUndecided, serving);
    List<FileReport> reports = new ArrayList<>();
    List<String> otherFiles = new ArrayList<>();
    List<Problem> otherProblems = new ArrayList<>();
    List<String> unread = new ArrayList<>();
    for (ConfigFiles.Served served : files) {
      Optional<List<Problem>> own = choice.problemsFor(served);
      if (own.filter(found -> served.lastGood() || found.stream().anyMatch(Problem::isError))
          .isPresent()) {
        unread.add(served.file().source().name());
      }
      own.ifPresentOrElse(
          problems -> reports.add(report(served, problems, choice, owners)),
          () -> otherFiles.add(served.file().source().name()));
      served.problems().stream()
          .filter(problem -> !own.orElse(List.of()).contains(problem))
          .forEach(otherProblems::add);
    }
    List<PoolVersion> everyPool =
        files.stream().flatMap(each -> PoolVersion.in(each.file())).toList();
    return new Plan(
        owners.inDiscoveryOrder().stream().map(pool -> versionOf(pool, everyPool)).toList(),
        everyPool,
        reports,
        general.all(),
        labels,
        choice.awaitsLabels(),
        otherFiles,
        otherProblems,
        unread.stream().findFirst(),
        files.stream()
            .map(ConfigFiles.Served::file)
            .collect(Collectors.toMap(file -> file.source().name(), LoadedFile::ignoredKeys)));
  }

  public boolean hasNoFile() {
    return files.isEmpty() && otherFiles.isEmpty();
  }

  /** The definition that serves can differ from its file's, by {@link PoolDefinition#after}. */
  private static PoolVersion versionOf(PoolDefinition pool, List<PoolVersion> versions) {
    PoolVersion version =
        versions.stream()
            .filter(each ->
                each.name().equals(pool.name())
                    && each.definition().location().equals(pool.location()))
            .findFirst()
            .orElseThrow();

    return new PoolVersion(pool, version.file(), version.nodeSelector(), version.ignoredKeys());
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
        kept.stream()
            .filter(pool -> pool.poolOptions().isAdvertised())
            .map(PoolDefinition::name)
            .toList());
  }
}
