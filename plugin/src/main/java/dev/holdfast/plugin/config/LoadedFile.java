package dev.holdfast.plugin.config;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.Family.FileDefinition;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.model.Problem;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** One loaded version of a file. {@code parts} has several entries only for a manifest. */
record LoadedFile(ConfigText source, List<Part> parts, List<Problem> problems, ConfigSize size) {
  /** One config, and the family that read it. */
  record Part(Family family, FileDefinition definition) {}

  /** A file that defines nothing. Its text is not kept, so it counts against no limit. */
  static LoadedFile empty(String name, List<Problem> problems) {
    return new LoadedFile(new ConfigText(name, ""), List.of(), problems, ConfigSize.NONE);
  }

  boolean hasErrors() {
    return problems.stream().anyMatch(Problem::isError);
  }

  Set<ResourceName> resources() {
    return parts.stream()
        .flatMap(part -> part.definition().pools().stream())
        .map(PoolDefinition::name)
        .collect(Collectors.toSet());
  }
}
