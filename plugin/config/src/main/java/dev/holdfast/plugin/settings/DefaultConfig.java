package dev.holdfast.plugin.settings;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Finds the config when neither a flag nor a variable names it. */
final class DefaultConfig {
  private DefaultConfig() {}

  /**
   * Returns our own directory or, if there is none, the replaced plugins' paths that exist.
   *
   * @param required false if flags carry config, so that there need be no file
   */
  static List<Path> under(Path root, boolean required) {
    Path own = root.resolve("etc/holdfast");
    if (Files.exists(own)) {
      return List.of(own);
    }
    Stream<Path> generic =
        Stream.of("config.json", "config.toml", "config.yaml", "config.yml", "config")
            .map(root.resolve("etc/generic-device-plugin")::resolve)
            .filter(Files::exists)
            .limit(1);
    List<Path> found =
        Stream.concat(
                Stream.of(
                        "k8s-rdma-shared-dev-plugin/config.json",
                        "etc/pcidp/config.json",
                        "etc/cpu-pooler")
                    .map(root::resolve)
                    .filter(Files::exists),
                generic)
            .toList();
    return found.isEmpty() && required ? List.of(own) : found;
  }
}
