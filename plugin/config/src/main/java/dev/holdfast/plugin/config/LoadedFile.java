package dev.holdfast.plugin.config;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.family.PoolDefinition;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One loaded version of a file. {@code parts} has several entries only for a manifest.
 *
 * @param selectors by the name of each config in it, a rejected one too, if it parses
 */
record LoadedFile(
    ConfigText source,
    List<Part> parts,
    Map<String, NodeSelector> selectors,
    List<Problem> problems,
    Set<String> ignoredKeys,
    ConfigSize size) {
  /** One config, the family that read it, and whether it has this node's name. */
  record Part(Family family, FileDefinition definition, boolean isNodeFile) {}

  /** A file that defines nothing. Its text is not kept, so it counts against no limit. */
  static LoadedFile empty(
      String name, Map<String, NodeSelector> selectors, List<Problem> problems) {
    return new LoadedFile(
        new ConfigText(name, ""), List.of(), selectors, problems, Set.of(), ConfigSize.NONE);
  }

  boolean hasErrors() {
    return problems.stream().anyMatch(Problem::isError);
  }

  Stream<PoolDefinition> pools() {
    return parts.stream().flatMap(part -> part.definition().pools().stream());
  }

  Set<ResourceName> resources() {
    return pools().map(PoolDefinition::name).collect(Collectors.toSet());
  }
}
