package dev.holdfast.watchdog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.settings.Environment;
import dev.holdfast.common.settings.NodePaths;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.SteadyClock;
import dev.holdfast.watchdog.admin.AdminRequests;
import dev.holdfast.watchdog.admin.AdminSocket;
import dev.holdfast.watchdog.api.DaemonSetRemoval;
import dev.holdfast.watchdog.api.KubeApi;
import dev.holdfast.watchdog.observe.NodeView;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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
    String line = String.join(" ", arguments);
    Matcher status = Pattern.compile("status(?: (?:--output|-o)[ =](text|json))?").matcher(line);
    Matcher remove = Pattern.compile("remove ([-a-z0-9]+)/([-a-z0-9.]+)").matcher(line);
    if (line.isEmpty()) {
      return watch(environment, err);
    }
    if (arguments.contains("--help") || arguments.contains("-h") || line.equals("--version")) {
      out.println(line.equals("--version") ? "holdfast-watchdog " + Launch.version() : HELP);
      return 0;
    }
    if (status.matches()) {
      return ask(
          AdminRequests.STATUS + Objects.requireNonNullElse(status.group(1), "text"),
          environment,
          out,
          err);
    }
    if (line.matches("forget( [^-\\s]\\S*)?")) {
      return ask(
          AdminRequests.FORGET + (arguments.size() > 1 ? arguments.get(1) : ""),
          environment,
          out,
          err);
    }
    if (remove.matches()) {
      return remove(remove.group(1), remove.group(2), environment, err);
    }
    err.println("holdfast-watchdog: cannot use the arguments " + Text.quote(line) + "\n\n" + HELP);
    return WRONG_USAGE;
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
    try (Watchdog watchdog = new Watchdog(settings, new SteadyClock())) {
      Signals.onStop(watchdog::stop);
      watchdog.run();
      log.info("Stopping");
      return 0;
    } catch (IOException e) {
      log.error("{}", e.getMessage());
      return FAILED;
    }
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
      if (!DaemonSetRemoval.run(new KubeApi(address, KubeApi.Patience.DEFAULT), namespace, name)) {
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
