package dev.holdfast.plugin.family;

import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads one replaced plugin's config format. */
public interface Family {
  /** The top-level key that marks this family's files. */
  String key();

  default boolean recognises(Value.Mapping top) {
    return top.hasIgnoringCase(key());
  }

  /** Reports every problem through {@code root}, and leaves out each pool that has an error. */
  FileDefinition read(String file, Field root);

  /**
   * Which of this family's files apply to this node.
   *
   * @param labels empty on a node that has never been told its labels
   */
  default Choice choose(
      List<FileDefinition> files, Optional<Map<String, String>> labels, Problems problems) {
    return new Choice(files, false);
  }

  /** {@code awaitsLabels} keeps the pod from turning Ready before it knows what to serve. */
  record Choice(List<FileDefinition> files, boolean awaitsLabels) {}
}
