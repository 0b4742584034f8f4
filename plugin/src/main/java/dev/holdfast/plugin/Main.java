package dev.holdfast.plugin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.process.HeapTrimmer;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.ProcStat;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.cli.Capturer;
import dev.holdfast.plugin.cli.Checker;
import dev.holdfast.plugin.cli.Command;
import dev.holdfast.plugin.cli.CommandLine;
import dev.holdfast.plugin.deviceplugin.RegistrationWarmUp;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code holdfast-plugin} command. */
public final class Main {
  private static final int FAILED = 1;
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
        case Command.Check check ->
            Checker.run(check, Families.loader(check.subject().families()), out);
        case Command.Capture capture ->
            Capturer.run(capture, Families.loader(capture.subject().families()), out, err);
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
    try {
      // First, so that the watchdog can kill a plugin that hangs before it listens.
      ProcStat.leaveCopy(settings.paths().pluginStat());
    } catch (IOException e) {
      log.warn("The watchdog will not be able to kill this process: {}", Text.cause(e));
    }
    log.info("holdfast-plugin {} is starting", Launch.version());
    settings.notes().forEach(note -> log.info("{}", note));
    CountDownLatch stop = new CountDownLatch(1);
    Signals.onStop(stop::countDown);
    try (Plugin plugin = new Plugin(settings, stop::countDown)) {
      Signals.on("HUP", plugin::reload);
      plugin.start();
      HeapTrimmer.start();
      Path scratch = settings.paths().controlSocket().resolveSibling(".warm-up");
      Optional.ofNullable(Long.getLong("holdfast.warmUpAfter"))
          .ifPresent(seconds -> RegistrationWarmUp.start(scratch, Duration.ofSeconds(seconds)));
      stop.await();
      log.info("Stopping");
      return 0;
    } catch (IOException e) {
      log.error(
          "Cannot listen on {}: {}. Set HOLDFAST_CONTROL_SOCKET to a free path in a writable"
              + " folder.",
          settings.paths().controlSocket(),
          Text.cause(e));
      return FAILED;
    }
  }
}
