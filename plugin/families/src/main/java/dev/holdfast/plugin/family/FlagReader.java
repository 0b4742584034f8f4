package dev.holdfast.plugin.family;

import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Value;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads a family's config from command-line flags. Config in flags replaces the family's files. */
public interface FlagReader {
  /** The arguments and the environment of a container in a manifest, or our own arguments. */
  record Container(List<Value.Scalar> arguments, Map<String, Value.Scalar> variables) {}

  /** The flag that carries the config, with its dashes. */
  String flag();

  /** The warning for a file that is ignored because there are flags. */
  String replacedFileWarning();

  /** Returns the containers that have config, and warns of flags that have no effect. */
  List<Container> select(List<Container> containers, Problems problems);

  /**
   * Returns a file of a manifest with the settings that the manifest's containers give it. If they
   * disagree, this reports an error and returns nothing.
   */
  Optional<Value> withSettings(Value file, List<Container> containers, Problems problems);

  /**
   * Returns one document for each container, to pass to {@link Family#read}.
   *
   * @param files the config files in the same manifest
   */
  Stream<Value> documents(
      String file, List<Container> containers, Stream<Value> files, Problems problems);
}
