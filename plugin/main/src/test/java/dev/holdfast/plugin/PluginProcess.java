package dev.holdfast.plugin;

import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The plugin in a JVM of its own, with the flags that it is shipped with. */
public final class PluginProcess implements AutoCloseable {
  final Process process;
  final Path output;
  private final Path errors;

  /** As in the launcher, HOLDFAST_JAVA_OPTS overrides flags; a smaller heap shows the margin. */
  public PluginProcess(Path directory, Map<String, String> variables, String... arguments) {
    output = directory.resolve("stdout");
    errors = directory.resolve("stderr");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin/java").toString());
    command.add("@" + Samples.root().resolve("packaging/dist/common.args"));
    command.add("@" + Samples.root().resolve("packaging/dist/plugin.args"));
    command.addAll(List.of(System.getenv().getOrDefault("HOLDFAST_JAVA_OPTS", "").split(" ", -1)));
    command.removeIf(String::isEmpty);
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectOutput(output.toFile()).redirectError(errors.toFile());
    builder.environment().putAll(variables);
    process = Unchecked.get(builder::start);
  }

  public int exitStatus() throws InterruptedException {
    return process.waitFor();
  }

  public String log() {
    return Unchecked.get(() -> Files.readString(errors));
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
