package dev.holdfast.plugin.config;

import dev.holdfast.plugin.config.ConfigSource.ConfigFile;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.family.Family;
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
   * @param served the names of the files that the node reads already. While its own file has no
   *     config that can be read, any further file could be another node's, and is left out too.
   */
  List<ConfigFile> narrow(List<ConfigFile> files, Set<String> served, ConfigLoader loader) {
    List<ConfigText> own =
        files.stream().filter(file -> isNamed(file.name())).map(ConfigFile::read).toList();
    List<Family> replaced = own.stream().flatMap(file -> loader.familyOf(file).stream()).toList();
    boolean broken =
        own.stream()
            .anyMatch(file -> new FileLoad(loader, NONE).run(file, false).parts().isEmpty());
    return files.stream()
        .filter(file ->
            own.isEmpty()
                || isNamed(file.name())
                || loader
                    .familyOf(file.read())
                    .filter(family ->
                        replaced.contains(family) || (broken && !served.contains(file.name())))
                    .isEmpty())
        .toList();
  }
}
