package dev.holdfast.plugin.family;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The usable pools of one file. {@code nodeSelector} is for the family's own choice of file. */
public record FileDefinition(
    String name, List<PoolDefinition> pools, Map<String, String> nodeSelector) {
  public FileDefinition {
    pools = List.copyOf(pools);
    nodeSelector = Collections.unmodifiableMap(new TreeMap<>(nodeSelector));
  }

  public FileDefinition(String name, List<PoolDefinition> pools) {
    this(name, pools, Map.of());
  }
}
