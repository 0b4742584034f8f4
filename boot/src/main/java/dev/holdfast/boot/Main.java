package dev.holdfast.boot;

import dev.holdfast.boot.install.Installer;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code holdfast-boot} command. */
public final class Main {
  private static final Logger LOG = LoggerFactory.getLogger(Main.class);
  private static final int FAILED = 1;
  private static final int WRONG_USAGE = 2;
  private static final String HELP =
      """
      Usage: holdfast-boot                  keep device pods through a reboot; run it before the kubelet
             holdfast-boot install DIR      copy it to this directory of the host; used by boot.enabled
             holdfast-boot uninstall        remove that copy and its unit; used by boot.remove
             holdfast-boot --help | --version
      The HOLDFAST_* variables are in docs/reboots.md.\
      """;

  private Main() {}

  public static void main(String[] arguments) throws InterruptedException {
    Launch.haltOnUncaughtException();
    System.exit(run(Launch.arguments(arguments), System.getenv(), System.out, System.err));
  }

  /** Returns the exit status. */
  public static int run(
      List<String> arguments, Map<String, String> variables, PrintStream out, PrintStream err)
      throws InterruptedException {
    Environment environment = new Environment(variables);
    Settings settings = Settings.from(environment);
    settings.log().install();
    if (arguments.isEmpty()) {
      return boot(settings, environment);
    }
    if (arguments.contains("--help")
        || arguments.contains("-h")
        || arguments.equals(List.of("--version"))) {
      out.println(
          arguments.equals(List.of("--version")) ? Launch.versionLine("holdfast-boot") : HELP);
      return 0;
    }
    if (!String.join(" ", arguments).matches("install /[-\\w./]+|uninstall")
        || arguments.getFirst().contains(" ")) {
      err.println(
          "holdfast-boot: cannot use the arguments "
              + String.join(" ", arguments.stream().map(Text::quote).toList())
              + "\n\n"
              + HELP);
      return WRONG_USAGE;
    }
    environment.faults().forEach(fault -> err.println("holdfast-boot: " + fault));
    return environment.faults().isEmpty()
        ? install(arguments.stream().skip(1).findFirst().map(Path::of), settings)
        : WRONG_USAGE;
  }

  /** One wrong entry must not cost the other resources' pods, so it goes on without it. */
  private static int boot(Settings settings, Environment environment) throws InterruptedException {
    List<String> problems = new ArrayList<>(environment.faults());
    environment
        .unread("HOLDFAST_BOOT_")
        .forEach(name -> problems.add(name + " is not a setting; see docs/reboots.md"));
    problems.forEach(problem -> LOG.warn("Ignored: {}", problem));
    Boot boot = new Boot(settings, String.join("; ", problems), new MonotonicClock());
    Signals.onStop(boot::stop);
    try (UnixRpc rpc = new UnixRpc()) {
      Runnable ready =
          () ->
              settings
                  .notifySocket()
                  .ifPresent(socket -> {
                    if (!rpc.send(socket, "READY=1")) {
                      LOG.warn("Cannot notify systemd on {}", Text.quote(socket));
                    }
                  });
      try {
        boot.run(rpc, ready);
        return 0;
      } catch (IOException e) {
        LOG.error("No pod is kept: {}", Text.cause(e));
        return FAILED;
      } finally {
        // systemd counts an exit before the notification as a failure.
        ready.run();
      }
    }
  }

  /** A failure must not keep the plugin from starting, so it is left to the watchdog to report. */
  private static int install(Optional<Path> onHost, Settings settings) {
    Path host = settings.paths().hostRoot();
    Installer installer =
        new Installer(
            Path.of(System.getProperty("java.home")).resolve("..").normalize(),
            host.resolve("boot"),
            host.resolve("units"));
    Path failure = settings.paths().bootInstallFailure();
    try {
      Files.deleteIfExists(failure);
      if (onHost.isPresent()) {
        installer.install(onHost.get(), settings.variables());
      } else {
        installer.uninstall();
      }
      return 0;
    } catch (IOException e) {
      LOG.error("Cannot change the host: {}", Text.cause(e));
      try {
        Files.writeString(failure, Text.cause(e));
        return 0;
      } catch (IOException outsideThePod) {
        return FAILED;
      }
    }
  }
}
