package dev.holdfast.plugin.settings;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.Flags;
import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.generic.DeviceFlags;
import dev.holdfast.plugin.family.generic.GenericFamily;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The flags and variables that every command has. The default config is under {@code root}. */
public record SharedFlags(Flags flags, Environment environment, Path root) {
  public Optional<String> nodeName() {
    return environment.text("NODE_NAME");
  }

  public Path hostRoot() {
    return flags.last("host-root").map(Path::of).orElse(NodePaths.from(environment).hostRoot());
  }

  public ConfigSource config() {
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

  public FamilyOptions families() throws UsageException {
    Path cdiDir = environment.path("HOLDFAST_CDI_DIR", "/var/run/cdi");
    return new FamilyOptions(
        domain("--resource-prefix", flags.last("resource-prefix")),
        domain("--domain (or DOMAIN)", flags.last("domain").or(() -> environment.text("DOMAIN"))),
        flags.isOn("use-cdi") ? Optional.of(cdiDir) : Optional.empty(),
        environment.path(
            "HOLDFAST_DEVICE_INFO_DIR", FamilyOptions.DEFAULTS.deviceInfoDir().toString()),
        environment.flag("HOLDFAST_RDMA_LINKS_UP", false),
        environment.flag("HOLDFAST_CPU_PINNING", false));
  }

  private static Optional<String> domain(String name, Optional<String> value)
      throws UsageException {
    Optional<String> fault = value.flatMap(ResourceName::domainFault);
    if (fault.isPresent()) {
      throw new UsageException(name + ": " + fault.get());
    }
    return value;
  }
}
