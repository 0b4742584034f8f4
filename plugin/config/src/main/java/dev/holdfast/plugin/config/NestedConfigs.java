package dev.holdfast.plugin.config;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Refuses the configs inside a document that is no config itself, such as an operator's resource or
 * a chart's values. Reading one would lose the selectors and variables around it.
 */
final class NestedConfigs {
  /** These describe an object, and may hold old copies of its spec. */
  private static final Set<String> SKIPPED = Set.of("metadata", "status");

  private final ConfigLoader loader;
  private final Predicate<Value> hasFlags;
  private final Problems problems;

  /** Aliases can repeat one long text many times. */
  private final Set<Value> parsed = new HashSet<>();

  NestedConfigs(ConfigLoader loader, Predicate<Value> hasFlags, Problems problems) {
    this.loader = loader;
    this.hasFlags = hasFlags;
    this.problems = problems.nested();
  }

  /** Reports an error for each nested config, and returns whether there is one. */
  boolean refuse(List<Value> documents) {
    for (Value document : documents) {
      // Several objects in one file may have a config under the same key.
      String select =
          Manifest.at(document, "metadata", "name")
              .flatMap(Value::asScalar)
              .filter(_ -> documents.size() > 1)
              .map(name ->
                  "select(.kind == %s and .metadata.name == %s) | "
                      .formatted(
                          Manifest.at(document, "kind")
                              .flatMap(Value::asScalar)
                              .map(kind -> Text.quote(kind.text()))
                              .orElse("null"),
                          Text.quote(name.text())))
              .orElse("");
      search(document, select, "", "");
    }
    return problems.hasErrors();
  }

  private void search(Value value, String select, String path, String key) {
    if (!path.isEmpty() && isConfig(value, key)) {
      report(value, select, path);
    } else if (value instanceof Value.Sequence list) {
      for (int i = 0; i < list.items().size(); i++) {
        search(list.items().get(i), select, (path.isEmpty() ? "." : path) + "[" + i + "]", "");
      }
    } else if (value instanceof Value.Mapping mapping) {
      for (Value.Entry entry : mapping.entries()) {
        String name = entry.key();
        if (!SKIPPED.contains(name)) {
          String step = name.matches("[A-Za-z_]\\w{0,99}") ? name : Text.quote(name);
          search(entry.value(), select, path + "." + step, name);
        }
      }
    }
  }

  /** A text is parsed as a file with the name of its key. */
  private boolean isConfig(Value value, String key) {
    return switch (value) {
      case Value.Sequence _ -> hasFlags.test(value);
      case Value.Mapping _ -> hasPools(value);
      case Value.Scalar text ->
          parsed.add(text)
              && loader.peek(new ConfigText(key, text.text())).anyMatch(this::hasPools);
    };
  }

  /** A family's key has objects under it. The selector that is also called "devices" has texts. */
  private boolean hasPools(Value value) {
    return value instanceof Value.Mapping mapping
        && mapping.entries().stream()
            .filter(entry ->
                (entry.value() instanceof Value.Sequence list && !list.items().isEmpty()
                        ? list.items().getFirst()
                        : entry.value())
                    instanceof Value.Mapping)
            .anyMatch(entry ->
                !loader.recognising(new Value.Mapping(List.of(entry), entry.at())).isEmpty());
  }

  /** The command works with both programs that are called yq. */
  private void report(Value config, String select, String path) {
    String advice =
        config instanceof Value.Sequence
            ? "add --domain to that list if the document sets DOMAIN"
            : "add the nodeSelector and the domain that apply to it";
    problems.error(
        config.at(),
        "%s: found a config inside another document, which is not read; save the output of `yq -r '%s' %s` as a file of its own, and %s"
            .formatted(
                path.substring(1), select + path, Location.baseName(config.at().file()), advice));
  }
}
