package dev.holdfast.plugin.family;

import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Fields;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A kind of device. It reads the config format of the plugin that it replaces. */
public interface Family {
  /** The usable pools of one file, and the nodes that it is for. */
  record FileDefinition(String name, List<PoolDefinition> pools, NodeSelector nodeSelector) {
    public FileDefinition {
      pools = nodeSelector.valid() ? List.copyOf(pools) : List.of();
    }
  }

  /** The top-level key that marks this family's files. */
  String key();

  default boolean recognises(Value.Mapping top) {
    return top.hasIgnoringCase(key());
  }

  /**
   * Whether this family's file may be YAML although it looks like JSON. Most replaced plugins need
   * strict JSON, and a rollback would fail on anything else.
   */
  default boolean acceptsYaml() {
    return false;
  }

  /** Present if the replaced plugin also takes its config as flags. */
  default Optional<FlagReader> flagReader() {
    return Optional.empty();
  }

  /** The top of a file, with this family's rule for the case of keys. */
  default Optional<Fields> top(Field root) {
    return root.object();
  }

  default NodeSelector nodeSelector(Fields top) {
    return NodeSelector.read(top, /* anyLabel= */ false);
  }

  /** Reports every problem through {@code top}, and leaves out each pool that has an error. */
  List<PoolDefinition> pools(String file, Fields top);

  default FileDefinition read(String file, Field root) {
    boolean misplaced = NodeSelector.reportMisplaced(root);
    Optional<Fields> top = top(root);
    NodeSelector selector = top.map(this::nodeSelector).orElse(NodeSelector.NONE);
    return new FileDefinition(
        file,
        top.filter(_ -> !misplaced).map(keys -> pools(file, keys)).orElse(List.of()),
        selector);
  }

  /**
   * Chooses which of this family's files apply to this node.
   *
   * @param labels empty until the watchdog has sent the Node's labels
   * @param serving the names of the configs that this node serves from already
   */
  default Choice choose(
      List<FileDefinition> files,
      Optional<Map<String, String>> labels,
      Set<String> serving,
      Problems problems) {
    return new Choice(
        files.stream()
            .filter(file -> file.nodeSelector().matches(labels.orElse(Map.of())))
            .toList(),
        false);
  }

  /** {@code awaitsLabels} keeps the pod from turning Ready before it knows what to serve. */
  record Choice(List<FileDefinition> files, boolean awaitsLabels) {}
}
