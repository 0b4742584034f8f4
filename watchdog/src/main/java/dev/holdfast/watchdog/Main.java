package dev.holdfast.watchdog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.Flags;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.process.HeapTrimmer;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.watchdog.act.ServingMarker;
import dev.holdfast.watchdog.status.AdminRequests;
import dev.holdfast.watchdog.status.AdminSocket;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code holdfast-watchdog} command. */
public final class Main {
  private static final int FAILED = 1;
  private static final int WRONG_USAGE = 2;
  private static final String HELP =
      """
      Usage: holdfast-watchdog                              watch, repair and report
             holdfast-watchdog status [--output text|json]  ask the running watchdog how things stand;
                                                            exits 0 if all is well, else 1
             holdfast-watchdog forget [RESOURCE]            expect the present counts from now on, and
                                                            apply an edit that was held back as a loss
             holdfast-watchdog remove NAMESPACE/DAEMONSET   delete it and wait; used by helm uninstall
             holdfast-watchdog verify NAMESPACE/DAEMONSET   exit 0 once all its pods are well; used by helm test
             holdfast-watchdog await-serving                wait until this pod serves; its postStart hook
             holdfast-watchdog --help | --version

      The WATCHDOG_* and HOLDFAST_* variables are in docs/settings.md.\
      """;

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
    if (arguments.contains("--help") || arguments.contains("-h")) {
      out.println(HELP);
      return 0;
    }
    try {
      return dispatch(
          arguments.isEmpty() ? List.of("") : arguments, new Environment(variables), out, err);
    } catch (UsageException e) {
      String quoted = String.join(" ", arguments.stream().map(Text::quote).toList());
      err.println("holdfast-watchdog: cannot use the arguments " + quoted + "\n\n" + HELP);
      return WRONG_USAGE;
    }
  }

  private static int dispatch(
      List<String> arguments, Environment environment, PrintStream out, PrintStream err)
      throws UsageException, InterruptedException {
    String command = arguments.getFirst();
    Set<String> withValue = command.equals("status") ? Set.of("--output", "-o") : Set.of();
    Flags flags = new Flags(arguments.subList(1, arguments.size()), withValue, Set.of(), Map.of());
    if (!command.matches("forget|remove|verify") && !flags.operands().isEmpty()) {
      throw new UsageException("unexpected argument");
    }
    return switch (command) {
      case "" -> watch(environment, err);
      case "--version" -> {
        out.println(Launch.versionLine("holdfast-watchdog"));
        yield 0;
      }
      case "await-serving" -> awaitServing(environment, err);
      case "status" -> {
        List<String> formats =
            Stream.of("output", "o").flatMap(name -> flags.all(name).stream()).toList();
        String format = formats.isEmpty() ? "text" : single(formats, "text|json");
        yield ask(AdminRequests.STATUS + format, environment, out, err);
      }
      case "forget" -> {
        String resource = flags.operands().isEmpty() ? "" : single(flags.operands(), "[^-\\s]\\S*");
        yield ask(AdminRequests.FORGET + resource, environment, out, err);
      }
      case "remove", "verify" -> {
        String[] target = single(flags.operands(), "[-a-z0-9]+/[-a-z0-9.]+").split("/", 2);
        HelmHooks hooks = new HelmHooks(target[0], target[1], environment, out, err);
        yield (command.equals("remove") ? hooks.remove() : hooks.verify()) ? 0 : FAILED;
      }
      default -> throw new UsageException("unknown command");
    };
  }

  private static String single(List<String> values, String regex) throws UsageException {
    if (values.size() != 1 || !values.getFirst().matches(regex)) {
      throw new UsageException("expected one value that matches " + regex);
    }
    return values.getFirst();
  }

  private static int watch(Environment environment, PrintStream err) throws InterruptedException {
    Settings settings = Settings.from(environment);
    if (!environment.faults().isEmpty()) {
      environment.faults().forEach(fault -> err.println("holdfast-watchdog: " + fault));
      return WRONG_USAGE;
    }
    settings.log().install();
    Logger log = LoggerFactory.getLogger(Main.class);
    log.info(
        "holdfast-watchdog {} is starting{}",
        Launch.version(),
        settings.policy().repairs() ? "" : ", and only observes");
    environment
        .unread("WATCHDOG_")
        .forEach(
            name -> log.warn("{} is not a setting, and is ignored; see docs/settings.md", name));
    if (environment.text("WATCHDOG_DELETE_POD_SELECTOR").isPresent()
        && settings.thirdParty().deletePod().isEmpty()) {
      log.warn("No pod will be deleted, because WATCHDOG_EXPECT does not name its resource");
    }
    try (Watchdog watchdog = new Watchdog(settings, new MonotonicClock())) {
      Signals.onStop(watchdog::stop);
      HeapTrimmer.start();
      watchdog.run();
      log.info("Stopping");
      return 0;
    } catch (IOException e) {
      log.error("{}", e.getMessage());
      return FAILED;
    }
  }

  private static int awaitServing(Environment environment, PrintStream err)
      throws InterruptedException {
    Settings settings = Settings.from(environment);
    // The watchdog itself exits on invalid settings, so there would be nothing to wait for.
    if (!environment.faults().isEmpty()) {
      environment.faults().forEach(fault -> err.println("holdfast-watchdog: " + fault));
      return WRONG_USAGE;
    }
    if (new ServingMarker(settings.paths().controlSocket()).await(new MonotonicClock())) {
      return 0;
    }
    err.println(
        "holdfast-watchdog: this pod does not serve yet; see the Node's events and kubectl logs"
            + " --previous -c watchdog");
    return FAILED;
  }

  private static int ask(
      String request, Environment environment, PrintStream out, PrintStream err) {
    Path socket = AdminSocket.beside(NodePaths.from(environment).controlSocket());
    try {
      AdminSocket.Reply reply = AdminSocket.ask(socket, request);
      out.println(reply.text());
      return reply.status();
    } catch (IOException e) {
      err.println(
          "holdfast-watchdog: no watchdog answers on "
              + socket
              + " ("
              + Text.cause(e)
              + "). Run this in its container, with kubectl exec -c watchdog.");
      return FAILED;
    }
  }
}
