package dev.holdfast.plugin.config;

import dev.holdfast.plugin.config.ConfigSource.ConfigFile;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.model.Location;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The rule that a file named after the node is the only one of its family that the node reads. */
public record NodeFile(Optional<String> nodeName) {
  public static final NodeFile NONE = new NodeFile(Optional.empty());

  boolean isNamed(String file) {
    return nodeName
        .filter(node -> Location.baseName(file).equals(node) || stem(file).equals(node))
        .isPresent();
  }

  private static String stem(String file) {
    return Location.baseName(file).replaceFirst("\\.(json|ya?ml|toml)$", "");
  }

  /**
   * Leaves out the files that this node's file replaces. It does so before any limit applies,
   * because a ConfigMap can have a file for each node of the cluster.
   *
   * @param served the families of its last good version, which count while it is broken
   */
  List<ConfigFile> narrow(List<ConfigFile> files, Set<Family> served, ConfigLoader loader) {
    Set<Family> replaced = new HashSet<>();
    for (ConfigFile file : files) {
      if (isNamed(file.name())) {
        loader.familyOf(file.read()).ifPresentOrElse(replaced::add, () -> replaced.addAll(served));
      }
    }
    return files.stream()
        .filter(file ->
            replaced.isEmpty()
                || isNamed(file.name())
                || loader.familyOf(file.read()).filter(replaced::contains).isEmpty())
        .toList();
  }
}
