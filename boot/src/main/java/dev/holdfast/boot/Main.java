package dev.holdfast.boot;

import dev.holdfast.boot.delay.KubeletDelay;
import dev.holdfast.boot.install.InitContainer;
import dev.holdfast.boot.install.Installer;
import dev.holdfast.common.boot.BootId;
import dev.holdfast.common.files.HostRoot;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.core.deviceplugin.Scheduler;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code holdfast-boot} command. */
public final class Main {
  private static final Logger LOG = LoggerFactory.getLogger(Main.class);
  private static final int FAILED = 1;
  private static final int WRONG_USAGE = 2;
  private static final Pattern DIRECTORY = Pattern.compile("/[-\\w./]+");
  private static final String HELP =
      """
      Usage: holdfast-boot                             keep device pods through a reboot; run it before the kubelet
             holdfast-boot install [DIR [UNIT_DIR]]    copy it and its unit to the host; used by boot.enabled
             holdfast-boot uninstall [DIR [UNIT_DIR]]  remove both; used by boot.remove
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
    if (!isForTheHost(arguments)) {
      err.println(
          "holdfast-boot: cannot use the arguments "
              + String.join(" ", arguments.stream().map(Text::quote).toList())
              + "\n\n"
              + HELP);
      return WRONG_USAGE;
    }
    changeTheHost(arguments, settings, environment);
    return 0;
  }

  /** A directory goes into the unit's ExecStart as it is. */
  private static boolean isForTheHost(List<String> arguments) {
    return List.of("install", "uninstall").contains(arguments.getFirst())
        && arguments.size() <= 3
        && arguments.stream().skip(1).allMatch(DIRECTORY.asMatchPredicate());
  }

  /** One wrong entry must not cost the other resources' pods, so it goes on without it. */
  private static int boot(Settings settings, Environment environment) throws InterruptedException {
    List<String> problems = new ArrayList<>(environment.faults());
    environment
        .unread("HOLDFAST_BOOT_")
        .forEach(name -> problems.add(name + " is not a setting; see docs/reboots.md"));
    problems.forEach(problem -> LOG.warn("Ignored: {}", problem));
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
        MonotonicClock clock = new MonotonicClock();
        Boot boot = new Boot(settings, BootId.read(), String.join("; ", problems), clock);
        Signals.onStop(boot::stop);
        boot.run(
            rpc,
            () -> {
              KubeletDelay.arm(
                  settings.paths().pluginDir().resolve(Checkpoint.FILE),
                  Scheduler.on(rpc, clock)::after);
              ready.run();
            });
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

  private static void changeTheHost(
      List<String> arguments, Settings settings, Environment environment)
      throws InterruptedException {
    NodePaths paths = settings.paths();
    Installer installer =
        new Installer(
            Path.of(System.getProperty("java.home")).resolve("..").normalize(),
            new HostRoot(paths.hostRoot()),
            Path.of(arguments.size() > 1 ? arguments.get(1) : "/opt/holdfast-boot"),
            Path.of(arguments.size() > 2 ? arguments.get(2) : "/etc/systemd/system"));
    InitContainer container = new InitContainer(installer, paths, Duration.ofMinutes(2));
    if (arguments.getFirst().equals("install")) {
      container.install(
          settings.variables(),
          List.of(paths.pluginDir(), paths.stateDir(), settings.registryDir()),
          environment.faults());
    } else {
      container.uninstall();
    }
  }
}
