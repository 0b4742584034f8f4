package dev.holdfast.common.node;

import dev.holdfast.common.process.Environment;
import java.nio.file.Path;
import java.util.Optional;

/** The paths on the node that the programs must agree on. */
public record NodePaths(
    Path hostRoot,
    Path pluginDir,
    Path controlSocket,
    Path stateDir,
    Optional<Installation> installation) {
  public static final String POD_RESOURCES_SOCKET = "/var/lib/kubelet/pod-resources/kubelet.sock";
  public static final String DEVICE_INFO_DIR = "/var/run/k8s.cni.cncf.io/devinfo/dp";

  public static NodePaths from(Environment environment) {
    return new NodePaths(
        environment.path("HOLDFAST_HOST_ROOT", "/host"),
        environment.path("HOLDFAST_PLUGIN_DIR", "/var/lib/kubelet/device-plugins"),
        environment.path("HOLDFAST_CONTROL_SOCKET", "/run/holdfast/control.sock"),
        environment.path("HOLDFAST_STATE_DIR", "/var/lib/holdfast"),
        Installation.from(environment));
  }

  public Path kubeletSocket() {
    return pluginDir.resolve(SocketNames.KUBELET);
  }

  /** Where the plugin copies /proc/self/stat, so that the watchdog can find its process. */
  public Path pluginStat() {
    return controlSocket.resolveSibling("plugin.stat");
  }
}
