package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.testkit.Unchecked;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The outcome of {@code holdfast-plugin}, run in this process. */
public record Ran(int status, String out, String err) {
  public static Ran plugin(Object... arguments) {
    return with(Map.of(), arguments);
  }

  /** An argument that is a list stands for its items. */
  public static Ran with(Map<String, String> variables, Object... arguments) {
    List<String> words =
        Stream.of(arguments)
            .flatMap(word -> word instanceof List<?> list ? list.stream() : Stream.of(word))
            .map(Object::toString)
            .toList();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    int status =
        Unchecked.get(() ->
            Main.run(
                words,
                variables,
                new PrintStream(out, true, UTF_8),
                new PrintStream(err, true, UTF_8)));
    return new Ran(status, out.toString(UTF_8), err.toString(UTF_8));
  }
}
