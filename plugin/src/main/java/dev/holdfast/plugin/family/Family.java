package dev.holdfast.plugin.family;

import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Value;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A kind of device. It reads the config format of the plugin that it replaces. */
public interface Family {
  /** The usable pools of one file. {@code nodeSelector} is for the family's own choice of file. */
  record FileDefinition(String name, List<PoolDefinition> pools, Map<String, String> nodeSelector) {
    public FileDefinition {
      pools = List.copyOf(pools);
      nodeSelector = Collections.unmodifiableMap(new TreeMap<>(nodeSelector));
    }

    public FileDefinition(String name, List<PoolDefinition> pools) {
      this(name, pools, Map.of());
    }
  }

  /** The top-level key that marks this family's files. */
  String key();

  default boolean recognises(Value.Mapping top) {
    return top.hasIgnoringCase(key());
  }

  /**
   * Whether this document may be YAML in a file that should be JSON. Most replaced plugins need
   * strict JSON, and a rollback would fail on anything else.
   */
  default boolean acceptsYaml(Value.Mapping top) {
    return false;
  }

  /** Present if the replaced plugin also takes its config as flags. */
  default Optional<FlagReader> flagReader() {
    return Optional.empty();
  }

  /** Reports every problem through {@code root}, and leaves out each pool that has an error. */
  FileDefinition read(String file, Field root);

  /**
   * Chooses which of this family's files apply to this node.
   *
   * @param labels empty until the watchdog has sent the Node's labels
   */
  default Choice choose(
      List<FileDefinition> files, Optional<Map<String, String>> labels, Problems problems) {
    return new Choice(files, false);
  }

  /** {@code awaitsLabels} keeps the pod from turning Ready before it knows what to serve. */
  record Choice(List<FileDefinition> files, boolean awaitsLabels) {}
}
