package dev.holdfast.boot;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.vendor.SocketEntry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.slf4j.event.Level;

/**
 * The settings of holdfast-boot, from its environment variables.
 *
 * @param vendors the other vendors' resources to cover
 * @param notifySocket where systemd waits to hear that the kubelet may start
 */
public record Settings(
    NodePaths paths,
    Path registryDir,
    Path deviceInfoDir,
    List<SocketEntry> vendors,
    Duration timeout,
    Optional<String> notifySocket,
    LogSettings log) {
  /** Invalid values are collected in {@link Environment#faults}, and replaced by the defaults. */
  public static Settings from(Environment environment) {
    NodePaths paths = NodePaths.from(environment);
    return new Settings(
        paths,
        environment.path(
            "HOLDFAST_BOOT_REGISTRY_DIR",
            paths.pluginDir().resolveSibling("plugins_registry").toString()),
        environment.path("HOLDFAST_DEVICE_INFO_DIR", NodePaths.DEVICE_INFO_DIR),
        SocketEntry.from(environment, "HOLDFAST_BOOT_RESOURCES"),
        environment.duration(
            "HOLDFAST_BOOT_TIMEOUT", Duration.ofMinutes(10), Duration.ofSeconds(1)),
        // systemd writes an abstract address with @.
        environment.text("NOTIFY_SOCKET").map(address -> address.replaceFirst("^@", "\0")),
        LogSettings.from(environment, Level.INFO));
  }

  /** The variables that give these settings to the unit. */
  Map<String, String> variables() {
    return new TreeMap<>(
        Map.of(
            "HOLDFAST_PLUGIN_DIR", paths.pluginDir().toString(),
            "HOLDFAST_STATE_DIR", paths.stateDir().toString(),
            "HOLDFAST_DEVICE_INFO_DIR", deviceInfoDir.toString(),
            "HOLDFAST_BOOT_REGISTRY_DIR", registryDir.toString(),
            "HOLDFAST_BOOT_RESOURCES",
                vendors.stream().map(SocketEntry::toString).collect(Collectors.joining(",")),
            "HOLDFAST_BOOT_TIMEOUT", Durations.format(timeout)));
  }
}
