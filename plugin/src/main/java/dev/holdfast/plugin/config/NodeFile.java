package dev.holdfast.plugin.config;

import dev.holdfast.common.text.Spelling;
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

  /** How a file's name relates to the node's. */
  enum Naming {
    THIS_NODE,
    LIKE_THIS_NODE,
    OTHER
  }

  boolean isNamed(String file) {
    return nodeName
        .filter(node -> Location.baseName(file).equals(node) || stem(file).equals(node))
        .isPresent();
  }

  Naming namingOf(String file) {
    if (isNamed(file)) {
      return Naming.THIS_NODE;
    }
    return nodeName
            .filter(node -> Spelling.distance(stem(file), node) <= Math.min(node.length(), 40) / 3)
            .isPresent()
        ? Naming.LIKE_THIS_NODE
        : Naming.OTHER;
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
        loader
            .likelyFamily(file.read())
            .ifPresentOrElse(replaced::add, () -> replaced.addAll(served));
      }
    }
    return files.stream()
        .filter(file ->
            replaced.isEmpty()
                || isNamed(file.name())
                || loader.likelyFamily(file.read()).filter(replaced::contains).isEmpty())
        .toList();
  }
}
