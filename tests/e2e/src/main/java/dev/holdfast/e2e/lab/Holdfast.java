package dev.holdfast.e2e.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import dev.holdfast.watchdog.status.AdminRequests;
import dev.holdfast.watchdog.status.AdminSocket;
import io.grpc.ManagedChannel;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/**
 * Holdfast on the lab node, from a manifest in deploy/ with nothing changed but the path of /sys
 * and the variables given.
 */
public record Holdfast(Lab lab, boolean second) {
  /** The name of a second release on the node. */
  public static final String SECOND = "second";

  public static final String TWO_CONTAINERS = "daemonset-two-containers.yaml";
  public static final String RDMA_A = "rdma/hca_shared_devices_a";
  public static final Map<String, Integer> RDMA_98 =
      Map.of(
          RDMA_A,
          1000,
          "rdma/hca_shared_devices_b",
          1000,
          "rdma/hca_shared_devices_c",
          1000,
          "rdma/hca_shared_devices_d",
          1000);

  private static final String DAEMONSETS = "/apis/apps/v1/namespaces/kube-system/daemonsets";
  private static final String PODS = "/api/v1/namespaces/kube-system/pods";

  public Holdfast(Lab lab) {
    this(lab, false);
  }

  /** A user's config for four ports with 1,000 shares each. */
  public static Map<String, String> rdma98() {
    return Map.of("config.json", Samples.text("user-configs/rdma-98.json"));
  }

  /** Applies it and waits until it is Ready. The variables go to both containers. */
  public void deploy(Map<String, String> files, Map<String, String> variables) {
    apply(TWO_CONTAINERS, files, variables);
    awaitRollout();
  }

  public void apply(String manifest, Map<String, String> files, Map<String, String> variables) {
    if (manifest.equals(TWO_CONTAINERS)) {
      writeConfigMap(files);
    }
    applyText(
        Unchecked.get(() -> Files.readString(Lab.build().resolve("deploy").resolve(manifest))),
        variables);
  }

  /** The same for what the chart has rendered. It leaves the ConfigMap's files alone. */
  public void applyText(String manifest, Map<String, String> variables) {
    String text = manifest.replace("{path: /sys}", "{path: " + lab.host().path("/sys") + "}");
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      text =
          text.replaceAll("(?m)^ +- name: " + variable.getKey() + "\n.*\n", "")
              .replace(
                  "fieldPath: spec.nodeName}}\n",
                  "fieldPath: spec.nodeName}}\n            - "
                      + Json.compact(
                          Json.object()
                              .with("name", variable.getKey())
                              .with("value", variable.getValue()))
                      + "\n");
    }
    lab.apply(text);
  }

  public void setConfig(Map<String, String> files) {
    writeConfigMap(files);
    syncConfig();
  }

  /**
   * Annotates the pod, because the kubelet would otherwise take a minute to notice a changed
   * ConfigMap.
   */
  public void syncConfig() {
    lab.kubectl(
        "annotate --overwrite pods -n kube-system -l " + labels() + " sync=" + System.nanoTime());
  }

  /** Waits until one pod of the newest revision is all there is, and has served. */
  public void awaitRollout() {
    try {
      Wait.until("the rollout", Duration.ofMillis(400), this::isRolledOut);
    } catch (ConditionTimeoutException e) {
      // On one line, which is all that the summary of a test run keeps.
      String state =
          lab.attempt("", "kubectl", "get", "daemonsets,pods,nodes", "-A", "-owide", "--no-headers")
              .out();
      throw new ConditionTimeoutException(
          "the rollout did not end: " + state.replaceAll("\\s+", " "), e);
    }
  }

  public boolean isRolledOut() {
    JsonValue set = lab.api().list(DAEMONSETS + labelSelector()).getFirst();
    List<JsonValue> all = pods();
    return all.size() == 1
        && set.get("status", "observedGeneration").number()
            == set.get("metadata", "generation").number()
        && set.get("status", "updatedNumberScheduled").number() == 1
        && isReady(all.getLast())
        && hasServed(all.getLast());
  }

  /** Removes it, its events and what it stored on the node. */
  public void remove() {
    lab.api().send("DELETE", DAEMONSETS + "?labelSelector=app.kubernetes.io/name%3Dholdfast", "");
    Wait.until("its pods to go", () -> pods().isEmpty());
    lab.exec("rm", "-rf", "/var/lib/holdfast");
    new Events(lab).clear();
  }

  /** Oldest first. */
  public List<JsonValue> pods() {
    return lab.api().list(PODS + labelSelector()).stream()
        .sorted(Comparator.comparing(pod -> pod.get("metadata", "creationTimestamp").text()))
        .toList();
  }

  public String pod() {
    return pods().getFirst().get("metadata", "name").text();
  }

  /** Waits until the watchdog has seen the present state, and has sent its events about it. */
  public void awaitEventsSent() {
    status();
    Wait.until(
        "the events to be sent", () -> page("/metrics").contains("holdfast_events_waiting 0\n"));
  }

  /** A page of the oldest pod's watchdog, such as "/metrics". */
  public String page(String path) {
    return lab.fetch(pods().getFirst().get("status", "podIP").text() + ":9753" + path).orThrow();
  }

  /** What the pod's /readyz says. */
  public boolean hasServed(JsonValue pod) {
    String address = pod.get("status", "podIP").text();
    return !address.isEmpty() && lab.fetch(address + ":9753/readyz").status() == 0;
  }

  public static boolean isReady(JsonValue pod) {
    return pod.get("status", "conditions").items().stream()
        .anyMatch(condition ->
            condition.get("type").text().equals("Ready")
                && condition.get("status").text().equals("True"));
  }

  public int restarts(String container) {
    return (int)
        pods().getFirst().get("status", "containerStatuses").items().stream()
            .filter(status -> status.get("name").text().equals(container))
            .findFirst()
            .orElseThrow()
            .get("restartCount")
            .number();
  }

  public String logs(String container) {
    return lab.api().text(PODS + "/" + pod() + "/log?container=" + container);
  }

  /** "plugin" or "watchdog"; during a handover, the old one first. */
  public List<ProcessHandle> processes(String program) {
    return lab.processes("/etc/" + program + ".args").stream()
        // A command or a hook has arguments after the launcher's path.
        .filter(process ->
            process.info().commandLine().orElse("").endsWith("holdfast-" + program)
                || program.equals("plugin"))
        .filter(process -> podOf(process).startsWith(SECOND + "-") == second)
        .toList();
  }

  public static Path controlSocket(ProcessHandle plugin) {
    return Path.of("/proc/" + plugin.pid() + "/root/run/holdfast/control.sock");
  }

  /** The name of the pod that a process runs in. */
  public static String podOf(ProcessHandle process) {
    return Containers.variables(process).getOrDefault("HOSTNAME", "");
  }

  public ProcessHandle process(String program) {
    Wait.until("the " + program + " to run", () -> !processes(program).isEmpty());
    return processes(program).getFirst();
  }

  /** What the status command would print, without the JVM that each run of it starts. */
  @CanIgnoreReturnValue
  public AdminSocket.Reply status() {
    Path socket =
        Path.of("/proc/" + process("watchdog").pid() + "/root/run/holdfast/watchdog.sock");
    return Unchecked.get(() -> AdminSocket.ask(socket, AdminRequests.STATUS + "text"));
  }

  /** Runs holdfast-watchdog in its container. */
  public Shell command(String... arguments) {
    return lab.attempt(
        "",
        Stream.concat(
                Stream.of(
                    "kubectl",
                    "exec",
                    "-n",
                    "kube-system",
                    pod(),
                    "-c",
                    "watchdog",
                    "--",
                    "holdfast-watchdog"),
                Stream.of(arguments))
            .toArray(String[]::new));
  }

  /**
   * The fault metrics of this release's watchdogs, which the alerts read; empty if none answers.
   */
  public Optional<List<String>> alerts() {
    List<String> pages = pages("/metrics");
    return Optional.of(
            pages.stream()
                .flatMap(String::lines)
                .filter(line -> line.matches("holdfast_(resource|node)_fault.*"))
                .toList())
        .filter(_ -> !pages.isEmpty());
  }

  /** This page of each of this release's watchdogs that answers, also before its pod is Ready. */
  public List<String> pages(String path) {
    return processes("watchdog").stream()
        .map(process ->
            Shell.run(
                Map.of(),
                "",
                List.of(
                    "nsenter",
                    "-t",
                    Long.toString(process.pid()),
                    "-n",
                    "timeout",
                    "5",
                    "busybox",
                    "wget",
                    "-qO-",
                    "-Y",
                    "off",
                    "http://127.0.0.1:9753" + path)))
        .filter(reply -> reply.status() == 0)
        .map(Shell::out)
        .toList();
  }

  /** Gives each container the share of a busy node's CPUs that its request would. */
  public void imitateCpuRequests() {
    for (JsonValue container : pods().getFirst().get("spec", "containers").items()) {
      String request = container.get("resources", "requests", "cpu").text();
      double cpus =
          request.endsWith("m")
              ? Double.parseDouble(request.replace("m", "")) / 1000
              : Double.parseDouble(request);
      Unchecked.run(() -> CpuWeight.set(process(container.get("name").text()), cpus));
    }
  }

  /** Changes the DaemonSet, with a strategic merge patch of its pod's spec. */
  public void patchPod(String spec) {
    lab.kubectl(
        "patch daemonset/" + name() + " -n kube-system -p",
        "{\"spec\": {\"template\": {\"spec\": " + spec + "}}}");
  }

  /** Starts a rollout that changes nothing in the pod. */
  public void roll() {
    lab.kubectl(
        "patch daemonset/" + name() + " -n kube-system -p",
        "{\"spec\": {\"template\": {\"metadata\": {\"annotations\": {\"roll\": \""
            + System.nanoTime()
            + "\"}}}}}");
  }

  public void setHostPath(String volume, String path) {
    patchPod(
        Json.compact(
            Json.object()
                .with(
                    "volumes",
                    List.of(
                        Json.object()
                            .with("name", volume)
                            .with("hostPath", Json.object().with("path", path))))));
  }

  /** What an operator would look at. */
  public String diagnostics() {
    return lab.attempt(
                "",
                "sh",
                "-c",
                """
                kubectl get pods -A -o wide; kubectl get events --field-selector source=holdfast --sort-by lastTimestamp | tail -n 40
                kubectl get events --field-selector type=Warning,involvedObject.kind=Pod --sort-by lastTimestamp | tail -n 20
                grep '^E' log/kubelet | tail -n 20
                grep -E -m 1 -A 40 '^(panic|fatal error|F[0-9]{4})' log/kubelet
                kubectl logs -n kube-system -l app.kubernetes.io/name=holdfast --all-containers --prefix --tail 40\
                """)
            .out()
        + new BootUnit(lab).log();
  }

  public List<String> sockets() {
    return Unchecked.get(() -> Directories.names(lab.pluginDir())).stream()
        .filter(SocketNames::isOurs)
        .toList();
  }

  /** The socket that the kubelet uses for each resource. */
  public Map<String, String> socketsByResource() {
    ManagedChannel control = lab.rpc().connect(controlSocket(process("plugin")));
    try {
      return ControlGrpc.newBlockingStub(control)
          .getStatus(Nothing.getDefaultInstance())
          .getResourcesList()
          .stream()
          .collect(Collectors.toMap(ResourceStatus::getName, ResourceStatus::getSocket));
    } finally {
      control.shutdownNow();
    }
  }

  private String name() {
    return second ? SECOND : "holdfast";
  }

  private String labelSelector() {
    return "?labelSelector=" + URLEncoder.encode(labels(), UTF_8);
  }

  private String labels() {
    return "app.kubernetes.io/name=holdfast,app.kubernetes.io/instance"
        + (second ? "=" : "!=")
        + SECOND;
  }

  public void writeConfigMap(Map<String, String> files) {
    writeConfigMap(name(), files);
  }

  public void writeConfigMap(String name, Map<String, String> files) {
    String configMap =
        Json.compact(
            Json.object()
                .with("apiVersion", "v1")
                .with("kind", "ConfigMap")
                .with("metadata", Json.object().with("name", name).with("namespace", "kube-system"))
                .with("data", files));
    String path = "/api/v1/namespaces/kube-system/configmaps";
    if (lab.api().list(path + "?fieldSelector=metadata.name%3D" + name).isEmpty()) {
      lab.api().send("POST", path, configMap);
    } else {
      lab.api().send("PUT", path + "/" + name, configMap);
    }
  }
}
