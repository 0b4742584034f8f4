package dev.holdfast.plugin.config;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.family.PoolDefinition;
import java.util.Set;
import java.util.stream.Stream;

/** A pool as one version of a file defines it. That file's text is enough to build it again. */
public record PoolVersion(
    PoolDefinition definition,
    ConfigText file,
    NodeSelector nodeSelector,
    Set<String> ignoredKeys) {
  static Stream<PoolVersion> in(LoadedFile file) {
    return file.parts().stream()
        .map(LoadedFile.Part::definition)
        .flatMap(config ->
            config.pools().stream()
                .map(pool ->
                    new PoolVersion(
                        pool, file.source(), config.nodeSelector(), file.ignoredKeys())));
  }

  public ResourceName name() {
    return definition.name();
  }

  /** The name of its config, which for a manifest is that of one entry. */
  public String config() {
    return definition.location().file();
  }

  /** False for the default CPU pool, which is no resource. */
  public boolean isAdvertised() {
    return definition.poolOptions().isAdvertised();
  }

  public String sha256() {
    return file.sha256();
  }
}
