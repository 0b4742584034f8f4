package dev.holdfast.plugin.config;

import dev.holdfast.plugin.model.Limits;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.syntax.Encoding;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.plugin.syntax.SyntaxException;
import dev.holdfast.plugin.syntax.Value;
import java.util.List;

/**
 * A config file's content before it is parsed. {@code problems} arose in reading or decoding it.
 *
 * @param besideFlags whether {@code --device} flags replace the generic devices in it
 */
public record ConfigText(String name, String text, List<Problem> problems, boolean besideFlags) {
  public ConfigText {
    problems = List.copyOf(problems);
  }

  public ConfigText(String name, String text, List<Problem> problems) {
    this(name, text, problems, false);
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

  /** None if the file cannot be read or parsed, which is reported. */
  public List<Value> documents(Problems report) {
    problems.forEach(report::add);
    try {
      return isReadable() ? Syntax.parse(name, text) : List.of();
    } catch (SyntaxException e) {
      e.reportTo(report);
      return List.of();
    }
  }

  public boolean isReadable() {
    return problems.stream().noneMatch(Problem::isError);
  }
}
