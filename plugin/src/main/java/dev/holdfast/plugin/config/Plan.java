package dev.holdfast.plugin.config;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.model.Fingerprint;
import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.model.Snapshot.FileReport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pools that this node's config asks for, in discovery order. */
public record Plan(
    List<PoolDefinition> pools,
    List<FileReport> files,
    List<Problem> problems,
    boolean awaitsLabels) {
  public static final Plan EMPTY = new Plan(List.of(), List.of(), List.of(), false);

  /** Chooses this node's files first, then resolves name conflicts among them. */
  public static Plan of(
      List<Family> families,
      Collection<ConfigFiles.Served> files,
      Optional<Map<String, String>> labels,
      Plan previous) {
    Problems general = new Problems();
    Set<FileDefinition> chosen = new HashSet<>();
    boolean awaitsLabels = false;
    for (Family family : families) {
      List<FileDefinition> own =
          files.stream()
              .flatMap(served -> served.file().parts().stream())
              .filter(part -> part.family().equals(family))
              .map(LoadedFile.Part::definition)
              .toList();
      if (!own.isEmpty()) {
        Family.Choice choice = family.choose(own, labels, general);
        chosen.addAll(choice.files());
        awaitsLabels |= choice.awaitsLabels();
      }
    }
    Map<ResourceName, PoolDefinition> owners =
        owners(files.stream().flatMap(served -> poolsOf(served, chosen)).toList(), previous);
    List<PoolDefinition> pools = new ArrayList<>();
    List<FileReport> reports = new ArrayList<>();
    for (ConfigFiles.Served served : files) {
      Problems problems = new Problems();
      served.problems().forEach(problems::add);
      List<PoolDefinition> kept =
          poolsOf(served, chosen)
              .filter(pool -> admit(pool, owners.get(pool.name()), problems))
              .toList();
      pools.addAll(kept);
      String fingerprint =
          Fingerprint.of(
              kept.stream().map(pool -> pool.name() + pool.fingerprint()).toList().toString());
      reports.add(
          new FileReport(
              served.file().source().name(),
              fingerprint,
              problems.all(),
              served.lastGood(),
              kept.stream().map(PoolDefinition::name).toList()));
    }
    return new Plan(pools, reports, general.all(), awaitsLabels);
  }

  private static Stream<PoolDefinition> poolsOf(
      ConfigFiles.Served served, Set<FileDefinition> chosen) {
    return served.file().parts().stream()
        .map(LoadedFile.Part::definition)
        .filter(chosen::contains)
        .flatMap(file -> file.pools().stream());
  }

  /**
   * A file that already serves a name keeps it, so that a new file cannot change a live resource.
   */
  private static Map<ResourceName, PoolDefinition> owners(
      List<PoolDefinition> pools, Plan previous) {
    Map<ResourceName, String> previousFiles = new HashMap<>();
    previous.pools().forEach(pool -> previousFiles.put(pool.name(), pool.location().file()));
    Map<ResourceName, PoolDefinition> owners = new HashMap<>();
    pools.stream()
        .sorted(
            Comparator.comparing(
                pool -> !pool.location().file().equals(previousFiles.get(pool.name()))))
        .forEach(pool -> {
          if (owners.size() < Limits.POOLS) {
            owners.putIfAbsent(pool.name(), pool);
          }
        });
    return owners;
  }

  private static boolean admit(
      PoolDefinition pool, @Nullable PoolDefinition owner, Problems problems) {
    if (pool.equals(owner)) {
      return true;
    }
    String reason =
        owner == null
            ? " is not served, because a node may have at most "
                + Limits.POOLS
                + " pools; merge or remove some"
            : " is also defined at "
                + owner.location()
                + ", which serves it; rename or remove one of the two";
    problems.error(pool.location(), pool.name() + reason);
    return false;
  }
}
