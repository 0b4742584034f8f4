package dev.holdfast.common.process;

import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Reads settings from environment variables, and collects every error before anything starts. */
public final class Environment {
  private final Map<String, String> variables;
  private final Set<String> read = new HashSet<>();
  private final List<String> faults = new ArrayList<>();

  public Environment(Map<String, String> variables) {
    this.variables = Map.copyOf(variables);
  }

  /** An empty variable counts as unset. */
  public Optional<String> text(String name) {
    read.add(name);
    return Optional.ofNullable(variables.get(name))
        .map(String::strip)
        .filter(value -> !value.isEmpty());
  }

  public Path path(String name, String fallback) {
    return Path.of(text(name).orElse(fallback));
  }

  public Duration duration(String name, Duration fallback, Duration min) {
    Duration max = Duration.ofHours(24);
    return parsed(
        name,
        fallback,
        text ->
            Durations.parse(text)
                .filter(value -> value.compareTo(min) >= 0 && value.compareTo(max) <= 0),
        "use a duration with its unit, from "
            + Durations.format(min)
            + " to 24h, such as "
            + Durations.format(fallback));
  }

  public int number(String name, int fallback, int min, int max) {
    return parsed(
        name,
        fallback,
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("[0-9]{1,9}"))
                .map(Integer::valueOf)
                .filter(value -> value >= min && value <= max),
        "use a whole number from " + min + " to " + max);
  }

  public boolean flag(String name, boolean fallback) {
    return parsed(
        name,
        fallback,
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              case "true", "on", "yes", "1" -> Optional.of(true);
              case "false", "off", "no", "0" -> Optional.of(false);
              default -> Optional.empty();
            },
        "use true or false");
  }

  public <E extends Enum<E>> E choice(String name, E fallback) {
    List<E> choices = List.of(fallback.getDeclaringClass().getEnumConstants());
    return parsed(
        name,
        fallback,
        text -> choices.stream().filter(choice -> choice.name().equalsIgnoreCase(text)).findFirst(),
        "use one of " + Text.some(choices, choices.size()).toLowerCase(Locale.ROOT));
  }

  /**
   * Reads a list. {@code parser} throws {@link IllegalArgumentException}, with advice for the user,
   * on an entry that it cannot read.
   */
  public <T> List<T> list(String name, char separator, Function<String, T> parser) {
    List<T> entries = new ArrayList<>();
    for (String entry : text(name).orElse("").split("[" + separator + "\n]", -1)) {
      try {
        if (!entry.isBlank()) {
          entries.add(parser.apply(entry.strip()));
        }
      } catch (IllegalArgumentException e) {
        fault("an entry of " + name, entry.strip(), String.valueOf(e.getMessage()));
      }
    }
    return List.copyOf(entries);
  }

  public void fault(String name, String found, String advice) {
    faults.add(name + " is " + Text.quote(found) + ": " + advice);
  }

  public List<String> faults() {
    return List.copyOf(faults);
  }

  /** Variables with this prefix that nothing has read: most likely misspelt. */
  public List<String> unread(String prefix) {
    return variables.keySet().stream()
        .filter(name -> name.startsWith(prefix) && !read.contains(name))
        .sorted()
        .toList();
  }

  private <T> T parsed(
      String name, T fallback, Function<String, Optional<T>> parser, String advice) {
    Optional<String> text = text(name);
    Optional<T> value = text.flatMap(parser);
    if (text.isPresent() && value.isEmpty()) {
      fault(name, text.get(), advice);
    }
    return value.orElse(fallback);
  }
}
