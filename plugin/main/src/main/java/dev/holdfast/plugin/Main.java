package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.process.Launch;
import dev.holdfast.plugin.cli.Command;
import dev.holdfast.plugin.cli.CommandLine;
import dev.holdfast.plugin.core.PluginRunner;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code holdfast-plugin} command. */
public final class Main {
  private static final int WRONG_USAGE = 2;

  private Main() {}

  public static void main(String[] arguments) throws InterruptedException {
    Launch.haltOnUncaughtException();
    System.exit(
        run(
            Launch.arguments(arguments),
            System.getenv(),
            new PrintStream(System.out, true, UTF_8),
            System.err));
  }

  /** Returns the exit status. */
  public static int run(
      List<String> arguments, Map<String, String> variables, PrintStream out, PrintStream err)
      throws InterruptedException {
    try {
      return switch (CommandLine.parse(arguments, variables)) {
        case Command.Print print -> {
          out.println(print.text());
          yield 0;
        }
        case Command.Run run -> run.tool().run(out, err);
        case Command.Serve serve -> serve(serve);
      };
    } catch (UsageException e) {
      err.println("holdfast-plugin: " + e.getMessage() + "\nSee holdfast-plugin --help.");
      return WRONG_USAGE;
    }
  }

  private static int serve(Command.Serve settings) throws InterruptedException {
    settings.log().install();
    Logger log = LoggerFactory.getLogger(Main.class);
    log.info("holdfast-plugin {} is starting", Launch.version());
    settings.notes().forEach(note -> log.info("{}", note));
    return PluginRunner.run(settings.core(), context -> PluginParts.of(settings, context));
  }
}
