package dev.holdfast.watchdog;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.Installation;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.watchdog.alarm.PodSelector;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.kube.WriteDelay;
import dev.holdfast.watchdog.observe.DraView;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import org.slf4j.event.Level;

/**
 * The watchdog's settings, from its environment variables.
 *
 * @param minReady the DaemonSet's minReadySeconds; empty if its pods do not surge
 * @param ownPlugin false when the pod has no plugin of Holdfast's
 * @param apiServer empty outside a cluster
 */
public record Settings(
    NodePaths paths,
    Path podResourcesSocket,
    Duration pollInterval,
    Optional<Duration> minReady,
    boolean ownPlugin,
    List<ExpectRule> expect,
    ThirdPartySettings thirdParty,
    Policy policy,
    int restartBudget,
    Optional<ApiServer> apiServer,
    Duration writeSpread,
    boolean nodeCondition,
    boolean syncAllocatable,
    boolean podEvents,
    int httpPort,
    LogSettings log) {
  /** How to reach the API server, and which objects there are this node's. */
  record ApiServer(KubeApi.Address address, String nodeName) {}

  private enum Mode {
    REPAIR,
    OBSERVE
  }

  private enum Plugin {
    HOLDFAST,
    OTHER
  }

  private static final Duration LEAST_MIN_READY = Duration.ofSeconds(15);

  static final Pattern DNS_NAME = Pattern.compile("[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?");

  /** Invalid values are collected in {@link Environment#faults}, in the order of reading. */
  public static Settings from(Environment environment) {
    boolean ownPlugin = environment.choice("WATCHDOG_PLUGIN", Plugin.HOLDFAST) == Plugin.HOLDFAST;
    List<ExpectRule> expect = ExpectRule.from(environment, "WATCHDOG_EXPECT");
    expect.stream()
        .filter(rule -> rule.countsAdapters() && (!ownPlugin || DraView.isDriver(rule.resource())))
        .forEach(rule ->
            environment.fault(
                "a name in WATCHDOG_EXPECT",
                rule.resource(),
                "adapters:N is only for the shared RDMA pools of Holdfast's own plugin"));
    Optional<KubeApi.Address> api = api(environment);
    String nodeName = environment.text("NODE_NAME").orElse("");
    if (api.isPresent() && !DNS_NAME.matcher(nodeName).matches()) {
      environment.fault(
          "NODE_NAME",
          nodeName,
          "set it to the Node's name, from spec.nodeName through the downward API");
    }
    Path podResources =
        environment.path("WATCHDOG_POD_RESOURCES_SOCKET", NodePaths.POD_RESOURCES_SOCKET);
    Path kubeletRoot = podResources.resolve("../..").normalize();
    ThirdPartySettings thirdParty =
        ThirdPartySettings.from(environment, ownPlugin, expect, kubeletRoot);
    Policy policy =
        policy(
            environment,
            api.isPresent() ? thirdParty.deletePod() : Map.of(),
            thirdParty.deleteUnhealthyAfter());
    return new Settings(
        NodePaths.from(environment),
        podResources,
        environment.duration(
            "WATCHDOG_POLL_INTERVAL", Duration.ofSeconds(5), Duration.ofMillis(100)),
        environment
            .text("WATCHDOG_MIN_READY")
            .map(_ -> environment.duration("WATCHDOG_MIN_READY", LEAST_MIN_READY, LEAST_MIN_READY)),
        ownPlugin,
        expect,
        thirdParty,
        policy,
        environment.number("WATCHDOG_RESTART_BUDGET", 3, 0, 1000),
        api.map(address -> new ApiServer(address, nodeName)),
        environment.duration("WATCHDOG_WRITE_SPREAD", WriteDelay.USUAL_SPREAD, Duration.ZERO),
        environment.flag("WATCHDOG_NODE_CONDITION", false),
        environment.flag("WATCHDOG_SYNC_ALLOCATABLE", false) && policy.repairs(),
        environment.flag("WATCHDOG_POD_EVENTS", false),
        environment.number("WATCHDOG_HTTP_PORT", 9753, 0, 65535),
        LogSettings.from(environment, Level.INFO));
  }

  boolean writesNode() {
    return nodeCondition || syncAllocatable;
  }

  /** The name that marks this installation's line in the Node condition. */
  public String identity() {
    String fallback = ownPlugin ? "holdfast" : "holdfast-watchdog";
    return paths.installation().map(Installation::toString).orElse(fallback);
  }

  private static Policy policy(
      Environment environment,
      Map<String, PodSelector> deletePod,
      Optional<Duration> deleteUnhealthyAfter) {
    Policy usual = Policy.DEFAULT;
    Duration shortest = Duration.ofMillis(100);
    Duration startupGrace =
        environment.duration(
            "WATCHDOG_STARTUP_GRACE", usual.thirdParty().startupGrace(), Duration.ZERO);
    return new Policy(
        environment.choice("WATCHDOG_MODE", Mode.REPAIR) == Mode.REPAIR,
        environment.duration("WATCHDOG_NODE_GRACE", usual.nodeGrace(), shortest),
        environment.text("WATCHDOG_STARTUP_GRACE").isPresent()
            ? startupGrace
            : usual.startupGrace(),
        environment.duration("WATCHDOG_FROZEN_AFTER", usual.frozenAfter(), Duration.ofSeconds(1)),
        environment.number("WATCHDOG_REREGISTER_LIMIT", usual.reregisterLimit(), 1, 1000),
        new Policy.ThirdParty(
            startupGrace,
            environment.duration("WATCHDOG_DRA_GRACE", usual.thirdParty().draGrace(), shortest),
            deletePod,
            deleteUnhealthyAfter));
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
}
