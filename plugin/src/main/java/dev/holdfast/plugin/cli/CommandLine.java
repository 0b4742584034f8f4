package dev.holdfast.plugin.cli;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.Flags;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.generic.DeviceFlags;
import dev.holdfast.plugin.family.generic.GenericFamily;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.event.Level;

/** Turns arguments and variables into a command. A flag wins over a variable. */
public final class CommandLine {
  private static final String HELP =
      """
      Usage: holdfast-plugin [FLAG]...         serve devices to the kubelet
             holdfast-plugin check [FLAG]...   show what would be served; needs no kubelet

        --config PATH             a config file or a folder of them; repeatable (/etc/holdfast)
        --host-root DIR           where the host's sys and dev are (/host)
        --help, --version

      For check, which exits 1 if anything was rejected:
        --node-label KEY=VALUE    a label of the node; repeatable
        --allocate NAME=ID,ID     also show what a container would get for these devices
        --output text|json

      From the replaced plugins:
        --config-file PATH        the same as --config
        --resource-prefix DOMAIN  the default prefix of SR-IOV pools (intel.com)
        --use-cdi                 answer with CDI names, for RDMA and SR-IOV pools
        --device YAML             a generic device; repeatable; replaces a file's devices
        --domain DOMAIN           the domain of generic devices (devic.es)
        --plugin-directory DIR    the kubelet's device-plugin folder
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
  private static final Set<String> CHECK_ONLY = Set.of("node-label", "allocate", "output");
  private static final Set<String> SWITCHES =
      Set.of("help", "h", "version", "v", "use-cdi", "logtostderr", "alsologtostderr");

  private final Flags flags;
  private final Environment environment;
  private final Path root;

  private CommandLine(Flags flags, Environment environment, Path root) {
    this.root = root;
    this.flags = flags;
    this.environment = environment;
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
    boolean check = !arguments.isEmpty() && arguments.getFirst().equals("check");
    Flags flags = flags(arguments.subList(check ? 1 : 0, arguments.size()), check);
    if (flags.isOn("help") || flags.isOn("h")) {
      return new Command.Print(HELP);
    }
    if (flags.isOn("version") || flags.last("v").filter("true"::equals).isPresent()) {
      return new Command.Print("holdfast-plugin " + Launch.version());
    }
    Environment environment = new Environment(variables);
    CommandLine line = new CommandLine(flags, environment, root);
    Command command = check ? line.check() : line.serve();
    if (!environment.faults().isEmpty()) {
      throw new UsageException(String.join("\n", environment.faults()));
    }
    return command;
  }

  /** A flag takes one or two dashes, as in Go, so that the replaced plugins' args work. */
  private static Flags flags(List<String> arguments, boolean check) throws UsageException {
    Flags flags =
        new Flags(
            arguments,
            withDashes(
                Stream.of(WITH_VALUE, NO_EFFECT, check ? CHECK_ONLY : Set.<String>of())
                    .flatMap(Set::stream)),
            withDashes(SWITCHES.stream()),
            // "-v" alone is the RDMA plugin's version flag; with a number it is glog's verbosity.
            Map.of("v", "[0-9]+"));
    if (!flags.operands().isEmpty() && !flags.operands().equals(List.of("--"))) {
      String word = flags.operands().getFirst();
      String advice =
          word.matches("true|false")
              ? "a switch takes its value after \"=\", as in --use-cdi=" + word
              : "a config file goes after --config";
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
        config(),
        families(),
        new NodePaths(
            hostRoot(),
            pluginDir,
            defaults.controlSocket(),
            defaults.stateDir(),
            defaults.release()),
        environment.path("HOLDFAST_POD_RESOURCES_SOCKET", NodePaths.POD_RESOURCES_SOCKET),
        environment.flag("HOLDFAST_HANDOVER", true),
        log(),
        notes);
  }

  private static String insteadOf(String flag) {
    return switch (flag) {
      case "listen" -> "the watchdog serves health and metrics";
      case "kubelet-root-dir" ->
          "the kubelet's device-plugin folder does not follow its --root-dir; for the"
              + " pod-resources socket, which does, set the chart's kubelet.rootDir";
      default -> "logs go to standard error";
    };
  }

  private Command check() throws UsageException {
    Map<String, String> labels = new TreeMap<>();
    for (String label : flags.all("node-label")) {
      // No label has a comma, so the list that "kubectl get nodes --show-labels" prints works too.
      for (String item : label.split(",", -1)) {
        String[] pair = pair("node-label", item, "KEY=VALUE");
        labels.put(pair[0], pair[1]);
      }
    }
    Optional<Command.Allocation> allocation = allocation();
    String output = flags.last("output").orElse("text");
    if (!output.equals("text") && !output.equals("json")) {
      throw new UsageException("--output is " + Text.quote(output) + "; use text or json");
    }
    // Outside the pod there is no /host, so this machine itself is checked.
    boolean inPod =
        flags.last("host-root").isPresent()
            || environment.text("HOLDFAST_HOST_ROOT").isPresent()
            || Files.isDirectory(hostRoot());
    Path hostRoot = inPod ? hostRoot() : Path.of("/");
    if (!Files.isDirectory(hostRoot)) {
      throw new UsageException(
          "the host root "
              + Text.quote(hostRoot.toString())
              + " is not a folder; give --host-root the folder that holds sys and dev");
    }
    return new Command.Check(
        config(),
        families(),
        hostRoot,
        labels.isEmpty() ? Optional.empty() : Optional.of(labels),
        allocation,
        output.equals("json"));
  }

  private Optional<Command.Allocation> allocation() throws UsageException {
    List<String> values = flags.all("allocate");
    if (values.isEmpty()) {
      return Optional.empty();
    }
    if (values.size() > 1) {
      throw new UsageException("--allocate is given more than once; run check once per resource");
    }
    String[] pair = pair("allocate", values.getFirst(), "NAME=ID,ID");
    List<String> ids = Stream.of(pair[1].split(",", -1)).map(String::strip).toList();
    return Optional.of(new Command.Allocation(pair[0], ids));
  }

  private Path hostRoot() {
    return flags.last("host-root").map(Path::of).orElse(NodePaths.from(environment).hostRoot());
  }

  private ConfigSource config() {
    List<String> devices = flags.all("device");
    List<Path> paths = configPaths(devices.isEmpty());
    if (devices.isEmpty()) {
      return new ConfigSource(paths, List.of());
    }
    ConfigLoader loader = new ConfigLoader(List.of(new GenericFamily(FamilyOptions.DEFAULTS)));
    return new ConfigSource(paths, DeviceFlags.arguments(devices, loader.peek(paths)));
  }

  private List<Path> configPaths(boolean required) {
    Optional<String> variable = environment.text("HOLDFAST_CONFIG");
    List<Path> given =
        Stream.concat(flags.all("config").stream(), flags.all("config-file").stream())
            .filter(path -> !path.isEmpty())
            .map(Path::of)
            .distinct()
            .toList();
    return given.isEmpty()
        ? variable
            .map(path -> List.of(Path.of(path)))
            .orElseGet(() -> DefaultConfig.under(root, required))
        : given;
  }

  private FamilyOptions families() throws UsageException {
    Path cdiDir = environment.path("HOLDFAST_CDI_DIR", "/var/run/cdi");
    return new FamilyOptions(
        domain("--resource-prefix", flags.last("resource-prefix")),
        domain("--domain (or DOMAIN)", flags.last("domain").or(() -> environment.text("DOMAIN"))),
        flags.isOn("use-cdi") ? Optional.of(cdiDir) : Optional.empty(),
        environment.path(
            "HOLDFAST_DEVICE_INFO_DIR", FamilyOptions.DEFAULTS.deviceInfoDir().toString()),
        environment.flag("HOLDFAST_RDMA_LINKS_UP", false));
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

  private static Optional<String> domain(String name, Optional<String> value)
      throws UsageException {
    Optional<String> fault = value.flatMap(ResourceName::domainFault);
    if (fault.isPresent()) {
      throw new UsageException(name + ": " + fault.get());
    }
    return value;
  }

  private static String[] pair(String flag, String value, String form) throws UsageException {
    String[] pair = value.split("=", 2);
    if (pair.length != 2 || pair[0].isEmpty()) {
      throw new UsageException("--" + flag + " is " + Text.quote(value) + "; write it as " + form);
    }
    return pair;
  }
}
