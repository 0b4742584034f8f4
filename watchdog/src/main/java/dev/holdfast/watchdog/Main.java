package dev.holdfast.watchdog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.settings.Environment;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.watchdog.act.ServingMarker;
import dev.holdfast.watchdog.kube.DaemonSetRemoval;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.status.AdminRequests;
import dev.holdfast.watchdog.status.AdminSocket;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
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
             holdfast-watchdog forget [RESOURCE]            expect the present counts from now on
             holdfast-watchdog remove NAMESPACE/DAEMONSET   delete it and wait; used by helm uninstall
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

  /** Gives the exit status. */
  public static int run(
      List<String> arguments, Map<String, String> variables, PrintStream out, PrintStream err)
      throws InterruptedException {
    Environment environment = new Environment(variables);
    if (arguments.isEmpty() || arguments.equals(List.of(""))) {
      return watch(environment, err);
    }
    if (arguments.contains("--help") || arguments.contains("-h")) {
      out.println(HELP);
      return 0;
    }
    List<String> rest = arguments.subList(1, arguments.size());
    String command = arguments.getFirst();
    if (command.equals("--version") && rest.isEmpty()) {
      out.println("holdfast-watchdog " + Launch.version());
      return 0;
    }
    if (command.equals("await-serving") && rest.isEmpty()) {
      return awaitServing(environment, err);
    }
    if (command.equals("status")) {
      for (String format : List.of("text", "json")) {
        if (rest.isEmpty() || selectsOutput(rest, format)) {
          return ask(AdminRequests.STATUS + format, environment, out, err);
        }
      }
    }
    if (command.equals("forget") && (rest.isEmpty() || isOne(rest, "[^-\\s]\\S*"))) {
      return ask(
          AdminRequests.FORGET + (rest.isEmpty() ? "" : rest.getFirst()), environment, out, err);
    }
    if (command.equals("remove") && isOne(rest, "[-a-z0-9]+/[-a-z0-9.]+")) {
      String[] target = rest.getFirst().split("/", 2);
      return remove(target[0], target[1], environment, err);
    }
    err.println(
        "holdfast-watchdog: cannot use the arguments "
            + String.join(" ", arguments.stream().map(Text::quote).toList())
            + "\n\n"
            + HELP);
    return WRONG_USAGE;
  }

  private static boolean selectsOutput(List<String> flags, String format) {
    return flags.equals(List.of("--output", format))
        || flags.equals(List.of("-o", format))
        || flags.equals(List.of("--output=" + format))
        || flags.equals(List.of("-o=" + format));
  }

  private static boolean isOne(List<String> arguments, String pattern) {
    return arguments.size() == 1 && arguments.getFirst().matches(pattern);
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
    if (!settings.ownPlugin() && settings.expect().isEmpty()) {
      log.warn("WATCHDOG_EXPECT names no resource, so nothing is guarded");
    }
    try (Watchdog watchdog = new Watchdog(settings, new MonotonicClock())) {
      Signals.onStop(watchdog::stop);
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
    // The watchdog exits over the same faults, so there would be nothing to wait for.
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

  private static int remove(String namespace, String name, Environment environment, PrintStream err)
      throws InterruptedException {
    try {
      KubeApi.Address address =
          Settings.api(environment)
              .orElseThrow(() -> new IOException("KUBERNETES_SERVICE_HOST is not set"));
      if (!DaemonSetRemoval.run(new KubeApi(address, KubeApi.Timeouts.DEFAULT), namespace, name)) {
        err.println(
            "holdfast-watchdog: some pods have not stopped; their Nodes may keep the condition "
                + NodeView.CONDITION);
      }
      return 0;
    } catch (IOException e) {
      err.println(
          "holdfast-watchdog: cannot remove " + namespace + "/" + name + ": " + Text.cause(e));
      return FAILED;
    }
  }
}
