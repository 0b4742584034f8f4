package dev.holdfast.plugin.cli;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.Flags;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.Settings;
import dev.holdfast.plugin.settings.SharedFlags;
import dev.holdfast.plugin.tools.CheckFlags;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.event.Level;

/** Turns arguments and variables into a command. A flag wins over a variable. */
public final class CommandLine {
  private static final String HELP =
      """
      Usage: holdfast-plugin [FLAG]...         serve devices to the kubelet
             holdfast-plugin check [FLAG]...   show what would be served; needs no kubelet
             holdfast-plugin capture > FILE    write the node's hardware facts as a .tar.gz

        --config PATH             a config file or a directory of them; repeatable (/etc/holdfast)
        --host-root DIR           where the host's sys and dev are (/host); for check, or a capture
        --help, --version

      For check, which exits 1 if anything was rejected:
        --strict                  also exit 1 on a warning, and if there is no config
        --expect NAME=N           exit 1 unless the resource has N healthy devices; repeatable
        --expect NAME=adapters:N  the same for the working adapters of a shared RDMA pool
        --node-name NAME          the node's name (the pod's node, or the capture's)
        --node-label KEY=VALUE    a label of the node, added to those that are known; repeatable
        --verbose                 say why each device was taken or left
        --allocate NAME=ID,ID     also show what a container would get for these devices
        --output text|json

      For capture, which also takes --node-name and --node-label:
        --output FILE             in place of standard output

      From the replaced plugins:
        --config-file PATH        the same as --config
        --resource-prefix DOMAIN  the default prefix of SR-IOV pools (intel.com)
        --use-cdi                 answer with CDI names, for RDMA and SR-IOV pools
        --device YAML             a generic device; repeatable; replaces a file's devices
        --domain DOMAIN           the domain of generic devices (devic.es)
        --plugin-directory DIR    the kubelet's device-plugin directory
        --log-level LEVEL         debug, info, warn or error

      The HOLDFAST_* variables are in docs/settings.md.\
      """;

  /** The replaced plugins' flags that are accepted and ignored. */
  private static final Set<String> NO_EFFECT =
      Set.of(
          "kubelet-root-dir",
          "listen",
          "log-dir",
          "log_dir",
          "log_link",
          "log_backtrace_at",
          "logbuflevel",
          "stderrthreshold",
          "vmodule");

  private static final Set<String> WITH_VALUE =
      Set.of(
          "config",
          "config-file",
          "host-root",
          "resource-prefix",
          "device",
          "domain",
          "plugin-directory",
          "log-level");

  private static final Set<String> SWITCHES =
      Set.of("help", "h", "version", "v", "use-cdi", "logtostderr", "alsologtostderr");

  /** The flags that only one command has, and what to say of a word that follows no flag. */
  private record OwnFlags(Set<String> withValue, Set<String> switches, String operandAdvice) {}

  private static final String AFTER_CONFIG = "a config file goes after --config";
  private static final OwnFlags SERVE = new OwnFlags(Set.of(), Set.of(), AFTER_CONFIG);
  private static final OwnFlags CHECK =
      new OwnFlags(
          Set.of("node-name", "node-label", "output", "allocate", "expect"),
          Set.of("strict", "verbose"),
          AFTER_CONFIG);
  private static final OwnFlags CAPTURE =
      new OwnFlags(
          Set.of("node-name", "node-label", "output"),
          Set.of(),
          "the archive's name goes after --output");

  private final Flags flags;
  private final Environment environment;
  private final SharedFlags shared;

  private CommandLine(SharedFlags shared) {
    this.flags = shared.flags();
    this.environment = shared.environment();
    this.shared = shared;
  }

  public static Command parse(List<String> arguments, Map<String, String> variables)
      throws UsageException {
    try {
      return parse(arguments, variables, Path.of("/"));
    } catch (InvalidPathException e) {
      throw new UsageException(
          Text.quote(e.getInput()) + " cannot be used as a path: " + e.getReason());
    }
  }

  /** The default config is looked for under {@code root}. */
  static Command parse(List<String> arguments, Map<String, String> variables, Path root)
      throws UsageException {
    String verb = arguments.isEmpty() ? "" : arguments.getFirst();
    Flags flags =
        switch (verb) {
          case "check" -> flags(arguments.subList(1, arguments.size()), CHECK);
          case "capture" -> flags(arguments.subList(1, arguments.size()), CAPTURE);
          default -> flags(arguments, SERVE);
        };
    if (flags.isOn("help") || flags.isOn("h")) {
      return new Command.Print(HELP);
    }
    if (flags.isOn("version") || flags.last("v").filter("true"::equals).isPresent()) {
      return new Command.Print(Launch.versionLine("holdfast-plugin"));
    }
    Environment environment = new Environment(variables);
    SharedFlags shared = new SharedFlags(flags, environment, root);
    Command command =
        switch (verb) {
          case "check" -> new Command.Run(new CheckFlags(shared).check());
          case "capture" -> new Command.Run(new CheckFlags(shared).capture());
          default -> new CommandLine(shared).serve();
        };
    if (!environment.faults().isEmpty()) {
      throw new UsageException(String.join("\n", environment.faults()));
    }
    return command;
  }

  /** A flag takes one or two dashes, as in Go, so that the replaced plugins' args work. */
  private static Flags flags(List<String> arguments, OwnFlags own) throws UsageException {
    Flags flags =
        new Flags(
            arguments,
            withDashes(Stream.of(WITH_VALUE, NO_EFFECT, own.withValue()).flatMap(Set::stream)),
            withDashes(Stream.concat(SWITCHES.stream(), own.switches().stream())),
            // "-v" alone is the RDMA plugin's version flag; with a number it is glog's verbosity.
            Map.of("v", "[0-9]+"));
    if (!flags.operands().isEmpty() && !flags.operands().equals(List.of("--"))) {
      String word = flags.operands().getFirst();
      String advice =
          word.matches("true|false")
              ? "a switch takes its value after \"=\", as in --use-cdi=" + word
              : own.operandAdvice();
      throw new UsageException("unexpected argument " + Text.quote(word) + "; " + advice);
    }
    return flags;
  }

  private static Set<String> withDashes(Stream<String> names) {
    return names.flatMap(name -> Stream.of("-" + name, "--" + name)).collect(Collectors.toSet());
  }

  private Command serve() throws UsageException {
    NodePaths defaults = NodePaths.from(environment);
    Path pluginDir =
        flags
            .last("plugin-directory")
            .or(() -> environment.text("HOLDFAST_PLUGIN_DIR"))
            .or(() -> environment.text("PLUGIN_DIRECTORY"))
            .map(Path::of)
            .orElse(defaults.pluginDir());
    List<String> notes =
        NO_EFFECT.stream()
            .sorted()
            .filter(name -> flags.last(name).isPresent())
            .map(name -> "--" + name + " has no effect: " + insteadOf(name))
            .toList();
    return new Command.Serve(
        shared.config().forNode(shared.nodeName()),
        shared.families(),
        Settings.from(
            environment,
            new NodePaths(
                shared.hostRoot(),
                pluginDir,
                defaults.controlSocket(),
                defaults.stateDir(),
                defaults.installation())),
        environment.path("HOLDFAST_NRI_SOCKET", "/var/run/nri/nri.sock"),
        log(),
        notes);
  }

  private static String insteadOf(String flag) {
    return switch (flag) {
      case "listen" -> "the watchdog serves health and metrics";
      case "kubelet-root-dir" ->
          "the kubelet's device-plugin directory does not follow its --root-dir; for the"
              + " pod-resources socket, which does, set the chart's kubelet.rootDir";
      default -> "logs go to standard error";
    };
  }

  private LogSettings log() throws UsageException {
    Optional<String> flag = flags.last("log-level");
    Optional<String> written = flag.or(() -> environment.text("LOG_LEVEL"));
    Level level =
        switch (written.orElse("info").toLowerCase(Locale.ROOT)) {
          case "all", "debug" -> Level.DEBUG;
          case "warn" -> Level.WARN;
          case "error", "none" -> Level.ERROR;
          // The SR-IOV image takes a glog number here, and its default manifest passes 10.
          case String other when other.matches("info|[0-9]+") -> Level.INFO;
          case String other ->
              throw new UsageException(
                  "--log-level (or LOG_LEVEL) is "
                      + Text.quote(other)
                      + "; use debug, info, warn or error");
        };
    LogSettings settings = LogSettings.from(environment, level);
    return flag.isPresent() ? new LogSettings(level, settings.format()) : settings;
  }
}
