package dev.holdfast.common.process;

import dev.holdfast.common.text.Spelling;
import dev.holdfast.common.text.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Splits a command line into flags and operands, as Go does. A flag's value follows "=" or is the
 * next word, and the flags end at the first word that is not one. Look a flag up without its
 * dashes.
 */
public final class Flags {
  /** A command line that cannot be used. The message is for the user. */
  public static final class UsageException extends Exception {
    private static final long serialVersionUID = 1;

    public UsageException(String message) {
      super(message);
    }
  }

  private final Map<String, List<String>> values = new HashMap<>();
  private final List<String> operands;

  /**
   * @param withValue the flags that need a value, in each accepted spelling, such as "-o"
   * @param switches the flags that take a value only after "=", spelt likewise
   * @param optionalValues by a switch's name, a regex for a next word that is its value after all
   */
  public Flags(
      List<String> arguments,
      Set<String> withValue,
      Set<String> switches,
      Map<String, String> optionalValues)
      throws UsageException {
    Deque<String> words = new ArrayDeque<>(arguments);
    while (!words.isEmpty() && words.element().matches("(?s)--?[^-=].*")) {
      String word = words.remove();
      String[] parts = word.split("=", 2);
      String name = withoutDashes(parts[0]);
      if (!withValue.contains(parts[0]) && !switches.contains(parts[0])) {
        List<String> known =
            Stream.concat(withValue.stream(), switches.stream())
                .map(Flags::withoutDashes)
                .sorted()
                .toList();
        throw new UsageException(
            "unknown flag "
                + Text.quote(word)
                + "; the nearest known flag is --"
                + Spelling.nearest(name, known));
      }
      String optional = optionalValues.get(name);
      String value = "true";
      if (parts.length == 2) {
        value = parts[1];
      } else if (withValue.contains(word) && words.isEmpty()) {
        throw new UsageException("--" + name + " needs a value");
      } else if (withValue.contains(word)
          || (optional != null && !words.isEmpty() && words.element().matches(optional))) {
        value = words.remove();
      }
      values.computeIfAbsent(name, _ -> new ArrayList<>()).add(value);
    }
    operands = List.copyOf(words);
  }

  /** The words after the flags. */
  public List<String> operands() {
    return operands;
  }

  public List<String> all(String name) {
    return values.getOrDefault(name, List.of());
  }

  public Optional<String> last(String name) {
    return all(name).reversed().stream().findFirst().filter(value -> !value.isEmpty());
  }

  public boolean isOn(String name) throws UsageException {
    Optional<String> value = last(name);
    if (value.isPresent() && !value.get().matches("(?i)1|0|t|f|true|false")) {
      throw new UsageException(
          "--" + name + " is " + Text.quote(value.get()) + "; use true or false");
    }
    return value.map(text -> text.matches("(?i)1|t|true")).orElse(false);
  }

  private static String withoutDashes(String flag) {
    return flag.replaceFirst("^--?", "");
  }
}
