package dev.holdfast.plugin.config;

import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Finds the {@code nodeSelector} of a file that is rejected as a whole. It decides only which nodes
 * report that, so that a missing comma in a new canary file does not raise an alarm on every node.
 */
final class SelectorInText {
  private static final Pattern JSON = Pattern.compile("\"nodeSelector\"\\s*:\\s*\\{[^{}]*}");
  private static final Pattern YAML = Pattern.compile("(?m)^nodeSelector:.*(\\n[ #].*){0,64}");
  private static final Pattern TOML =
      Pattern.compile("(?m)^nodeSelector\\s*=.*|^\\[nodeSelector][^\\[]*");

  private SelectorInText() {}

  /** Returns nothing if it cannot be told. */
  static Optional<NodeSelector> find(ConfigText file, Family family) {
    return fragment(file)
        .flatMap(text -> parse(file.name(), text))
        .flatMap(top -> family.top(Field.root(top, new Problems())))
        .map(family::nodeSelector);
  }

  private static Optional<String> fragment(ConfigText file) {
    Optional<String> json = first(JSON, file).map(pair -> "{" + pair + "}");
    return switch (Syntax.of(file.name(), file.text())) {
      case JSON -> json;
      case YAML -> first(YAML, file).or(() -> json);
      case TOML -> first(TOML, file);
    };
  }

  private static Optional<String> first(Pattern pattern, ConfigText file) {
    return pattern.matcher(file.text()).results().map(MatchResult::group).findFirst();
  }

  private static Optional<Value> parse(String name, String text) {
    try {
      return Optional.of(Syntax.parse(name, text).getFirst());
    } catch (SyntaxException e) {
      return Optional.empty();
    }
  }
}
