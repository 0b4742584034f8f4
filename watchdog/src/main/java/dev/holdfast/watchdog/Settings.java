package dev.holdfast.watchdog;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.node.Release;
import dev.holdfast.common.process.Environment;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.kube.PodDeleter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.event.Level;

/**
 * The watchdog's settings, from its environment variables.
 *
 * @param ownPlugin false when it watches a third-party plugin
 * @param apiServer empty outside a cluster
 */
public record Settings(
    NodePaths paths,
    Path podResourcesSocket,
    Duration pollInterval,
    boolean ownPlugin,
    List<ExpectRule> expect,
    Policy policy,
    int restartBudget,
    Optional<ApiServer> apiServer,
    boolean nodeCondition,
    int httpPort,
    LogSettings log) {
  /** How to reach the API server, and which objects there are this node's. */
  record ApiServer(
      KubeApi.Address address, String nodeName, Optional<PodDeleter.Target> deletePod) {}

  private enum Mode {
    REPAIR,
    OBSERVE
  }

  private enum Plugin {
    HOLDFAST,
    OTHER
  }

  private static final Pattern DNS_NAME = Pattern.compile("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?");

  /** Invalid values are collected in {@link Environment#faults}, in the order of reading. */
  public static Settings from(Environment environment) {
    boolean ownPlugin = environment.choice("WATCHDOG_PLUGIN", Plugin.HOLDFAST) == Plugin.HOLDFAST;
    Optional<PodDeleter.Target> deletePod = deletePod(environment, ownPlugin);
    List<ExpectRule> expect = ExpectRule.from(environment, "WATCHDOG_EXPECT");
    Optional<KubeApi.Address> api = api(environment);
    String nodeName = environment.text("NODE_NAME").orElse("");
    if (api.isPresent() && !DNS_NAME.matcher(nodeName).matches()) {
      environment.fault(
          "NODE_NAME",
          nodeName,
          "set it to the Node's name, from spec.nodeName through the downward API");
    }
    Policy policy =
        new Policy(
            environment.choice("WATCHDOG_MODE", Mode.REPAIR) == Mode.REPAIR,
            deletePod.isPresent() && api.isPresent(),
            environment.duration(
                "WATCHDOG_NODE_GRACE", Duration.ofSeconds(35), Duration.ofMillis(100)),
            environment.duration(
                "WATCHDOG_STARTUP_GRACE",
                ownPlugin ? Duration.ZERO : Duration.ofMinutes(5),
                Duration.ZERO),
            environment.duration(
                "WATCHDOG_FROZEN_AFTER", Duration.ofSeconds(10), Duration.ofSeconds(1)),
            environment.number("WATCHDOG_REREGISTER_LIMIT", 3, 1, 1000));
    return new Settings(
        NodePaths.from(environment),
        environment.path("WATCHDOG_POD_RESOURCES_SOCKET", NodePaths.POD_RESOURCES_SOCKET),
        environment.duration(
            "WATCHDOG_POLL_INTERVAL", Duration.ofSeconds(5), Duration.ofMillis(100)),
        ownPlugin,
        expect,
        policy,
        environment.number("WATCHDOG_RESTART_BUDGET", 3, 0, 1000),
        api.map(address -> new ApiServer(address, nodeName, deletePod)),
        environment.flag("WATCHDOG_NODE_CONDITION", false),
        environment.number("WATCHDOG_HTTP_PORT", 9753, 0, 65535),
        LogSettings.from(environment, Level.INFO));
  }

  /** The name that marks this release's line in the Node condition. */
  public String identity() {
    String fallback = ownPlugin ? "holdfast" : "holdfast-watchdog";
    return paths.release().map(Release::toString).orElse(fallback);
  }

  static Optional<KubeApi.Address> api(Environment environment) {
    int port = environment.number("KUBERNETES_SERVICE_PORT", 443, 1, 65535);
    Path account =
        environment.path(
            "WATCHDOG_SERVICE_ACCOUNT_DIR", "/var/run/secrets/kubernetes.io/serviceaccount");
    return environment
        .text("KUBERNETES_SERVICE_HOST")
        .map(host ->
            new KubeApi.Address(
                "https://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port, account));
  }

  private static Optional<PodDeleter.Target> deletePod(Environment environment, boolean ownPlugin) {
    String namespace = environment.text("WATCHDOG_DELETE_POD_NAMESPACE").orElse("");
    String selector = environment.text("WATCHDOG_DELETE_POD_SELECTOR").orElse("");
    if (namespace.isEmpty() && selector.isEmpty()) {
      return Optional.empty();
    }
    if (!DNS_NAME.matcher(namespace).matches()) {
      environment.fault(
          "WATCHDOG_DELETE_POD_NAMESPACE",
          namespace,
          "set it to the namespace of the plugin's pods");
    }
    if (selector.isEmpty() || ownPlugin) {
      environment.fault(
          "WATCHDOG_DELETE_POD_SELECTOR",
          selector,
          "set it to the labels of the plugin's pods, such as app=my-plugin, and WATCHDOG_PLUGIN to"
              + " other");
    }
    return Optional.of(new PodDeleter.Target(namespace, selector));
  }
}
