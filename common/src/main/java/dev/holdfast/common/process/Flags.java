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
 * Splits a command line as Go does, so that the replaced plugins' {@code args:} work: one or two
 * dashes, and a value after "=" or as the next word. A switch takes a value only after "=".
 */
public final class Flags {
  private final Map<String, List<String>> values = new HashMap<>();

  public Flags(List<String> arguments, Set<String> withValue, Set<String> switches)
      throws UsageException {
    Deque<String> words = new ArrayDeque<>(arguments);
    while (!words.isEmpty()) {
      String word = words.remove();
      if (word.equals("--") && words.isEmpty()) {
        break;
      }
      if (word.matches("true|false")) {
        throw new UsageException(
            "unexpected argument "
                + Text.quote(word)
                + "; a switch takes its value after \"=\", as in --use-cdi="
                + word);
      }
      if (!word.matches("(?s)--?[^-=].*")) {
        throw new UsageException(
            "unexpected argument " + Text.quote(word) + "; a config file goes after --config");
      }
      String[] parts = word.replaceFirst("^--?", "").split("=", 2);
      String name = parts[0];
      // "-v" alone is the RDMA plugin's version flag; with a number it is glog's verbosity.
      boolean takesValue =
          withValue.contains(name)
              || (name.equals("v") && !words.isEmpty() && words.element().matches("[0-9]+"));
      if (!takesValue && !switches.contains(name)) {
        throw new UsageException(
            "unknown flag "
                + Text.quote(word)
                + "; the nearest known flag is --"
                + Spelling.nearest(
                    name, Stream.concat(withValue.stream(), switches.stream()).sorted().toList()));
      }
      if (takesValue && parts.length == 1 && words.isEmpty()) {
        throw new UsageException("--" + name + " needs a value");
      }
      values
          .computeIfAbsent(name, _ -> new ArrayList<>())
          .add(parts.length == 2 ? parts[1] : takesValue ? words.remove() : "true");
    }
  }

  public List<String> all(String name) {
    return values.getOrDefault(name, List.of());
  }

  public Optional<String> last(String name) {
    return all(name).reversed().stream().findFirst().filter(value -> !value.isEmpty());
  }

  public boolean isOn(String name, boolean fallback) throws UsageException {
    Optional<String> value = last(name);
    if (value.isPresent() && !value.get().matches("(?i)1|0|t|f|true|false")) {
      throw new UsageException(
          "--" + name + " is " + Text.quote(value.get()) + "; use true or false");
    }
    return value.map(text -> text.matches("(?i)1|t|true")).orElse(fallback);
  }
}
