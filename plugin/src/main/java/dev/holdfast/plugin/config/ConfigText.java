package dev.holdfast.plugin.config;

import java.util.List;

/**
 * A config file's content before it is parsed. {@code problems} arose in reading or decoding it.
 */
public record ConfigText(String name, String text, List<Problem> problems) {
  public ConfigText {
    problems = List.copyOf(problems);
  }

  public ConfigText(String name, String text) {
    this(name, text, List.of());
  }

  public static ConfigText decode(String name, byte[] bytes) {
    Problems problems = new Problems();
    String text = "";
    try {
      if (bytes.length > Limits.FILE_BYTES) {
        throw new SyntaxException(
            Location.of(name),
            "is larger than 1 MiB, the most that a config file may have; split it");
      }
      text = Encoding.decode(name, bytes, problems);
    } catch (SyntaxException e) {
      e.reportTo(problems);
    }
    return new ConfigText(name, text, problems.all());
  }

  static ConfigText unreadable(String name, String why) {
    return new ConfigText(
        name, "", List.of(new Problem(Problem.Severity.ERROR, Location.of(name), why)));
  }

  public boolean isReadable() {
    return problems.stream().noneMatch(Problem::isError);
  }
}
