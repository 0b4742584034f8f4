package dev.holdfast.testkit;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * The variables that put either program on a fake node: {@code host}, {@code config} and {@code
 * state} under one directory.
 */
public final class NodeVariables {
  private NodeVariables() {}

  public static Map<String, String> of(Path node, FakeKubelet kubelet) {
    return new HashMap<>(
        Map.of(
            "HOLDFAST_CONFIG", node.resolve("config").toString(),
            "HOLDFAST_HOST_ROOT", node.resolve("host").toString(),
            "HOLDFAST_STATE_DIR", node.resolve("state").toString(),
            "HOLDFAST_CDI_DIR", node.resolve("cdi").toString(),
            "HOLDFAST_DEVICE_INFO_DIR", node.resolve("devinfo").toString(),
            "HOLDFAST_CONTROL_SOCKET", node.resolve("run/control.sock").toString(),
            "HOLDFAST_PLUGIN_DIR", kubelet.pluginDir().toString(),
            "HOLDFAST_POD_RESOURCES_SOCKET", kubelet.podResourcesSocket().toString(),
            "WATCHDOG_POD_RESOURCES_SOCKET", kubelet.podResourcesSocket().toString(),
            "WATCHDOG_HTTP_PORT", "0"));
  }
}
