package dev.holdfast.e2e.lab;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/** Workload pods. Each prints its device nodes and variables, and then waits. */
public record Pods(Lab lab) {
  private static final String PATH = "/api/v1/namespaces/default/pods";
  private static final AtomicInteger SERIAL = new AtomicInteger();
  private static final String SCRIPT =
      "find /dev/infiniband /dev/vfio /dev/rdma -type c 2>/dev/null | sort; env; echo started; trap"
          + " exit TERM; sleep 1000000 & wait";

  /** Bound to the node at once, so that the kubelet judges it and not the scheduler. */
  private Json.Builder manifest(
      String name, Map<String, Integer> resources, boolean initContainer) {
    return manifest(
        name,
        container("main", SCRIPT, resources),
        initContainer ? List.of(container("init", "true", resources)) : List.of());
  }

  private Json.Builder manifest(String name, Object main, List<Object> init) {
    return Json.object()
        .with("apiVersion", "v1")
        .with("kind", "Pod")
        .with("metadata", Json.object().with("name", name))
        .with("spec", spec(main, init));
  }

  private Json.Builder spec(Object main, List<Object> init) {
    return Json.object()
        .with("nodeName", lab.name())
        // A network of its own would be most of what a pod costs to start.
        .with("hostNetwork", true)
        .with("terminationGracePeriodSeconds", 1)
        .with("automountServiceAccountToken", false)
        .with("restartPolicy", "Always")
        .with("tolerations", List.of(Json.object().with("operator", "Exists")))
        .with("containers", List.of(main))
        .with("initContainers", init);
  }

  private static Json.Builder container(
      String name, String script, Map<String, Integer> resources) {
    return Json.object()
        .with("name", name)
        .with("image", "localhost/busybox:lab")
        .with("command", List.of("sh", "-c", script))
        .with(
            "env",
            List.of(
                Json.object()
                    .with("name", "POD_NAME")
                    .with(
                        "valueFrom",
                        Json.object()
                            .with("fieldRef", Json.object().with("fieldPath", "metadata.name")))))
        .with("resources", Json.object().with("limits", resources));
  }

  @CanIgnoreReturnValue
  public String create(Map<String, Integer> resources) {
    return create(resources, false);
  }

  public String create(Map<String, Integer> resources, boolean initContainer) {
    String name = "pod-" + SERIAL.incrementAndGet();
    return create(name, manifest(name, resources, initContainer));
  }

  /** A pod whose init container alone has the devices, and does not end. */
  @CanIgnoreReturnValue
  public String createWithRunningInit(Map<String, Integer> resources) {
    String name = "pod-" + SERIAL.incrementAndGet();
    return create(
        name,
        manifest(
            name,
            container("main", SCRIPT, Map.of()),
            List.of(container("init", SCRIPT, resources))));
  }

  /** A pod without devices that sets a variable, and an annotation of its own. */
  public String createWith(String variable, String annotation, String value) {
    String name = "pod-" + SERIAL.incrementAndGet();
    List<Object> env =
        List.of(
            Map.of("name", "POD_NAME", "value", name), Map.of("name", variable, "value", value));
    return create(
        name,
        manifest(name, container("main", SCRIPT, Map.of()).with("env", env), List.of())
            .with("metadata", Map.of("name", name, "annotations", Map.of(annotation, value))));
  }

  /**
   * Runs a pod with the usual token, and has the kubelet end it for good, as a graceful node
   * shutdown does. The kubelet's checkpoint keeps it.
   */
  public String runAndEnd(Map<String, Integer> resources) {
    String name = runWithToken(resources);
    lab.kubectl("patch pod " + name + " -p {\"spec\":{\"activeDeadlineSeconds\":1}}");
    String uid = lab.api().get(PATH + "/" + name).get("metadata", "uid").text();
    Path volumes =
        lab.outside(lab.kubeletRoot() + "/pods/" + uid + "/volumes/kubernetes.io~projected");
    Wait.until(
        name + " to end", () -> failed().contains(name) && Directories.names(volumes).isEmpty());
    return name;
  }

  /** A pod with a volume, as most have. holdfast-boot sees by its volumes that a pod has ended. */
  public String runWithToken(Map<String, Integer> resources) {
    String name = "pod-" + SERIAL.incrementAndGet();
    Json.Builder spec =
        spec(container("main", SCRIPT, resources), List.of())
            .with("automountServiceAccountToken", true);
    return awaitRunning(create(name, manifest(name, resources, false).with("spec", spec)));
  }

  /** A pod that the scheduler must bind. */
  @CanIgnoreReturnValue
  public String schedule(Map<String, Integer> resources) {
    String name = "pod-" + SERIAL.incrementAndGet();
    return create(name, manifest(name, resources, false).with("spec", scheduledSpec(resources)));
  }

  /** Runs a "Job" or a "Deployment" with one pod, and returns that pod's name. */
  public String runUnder(String kind, Map<String, Integer> resources) {
    String name = "owner-" + SERIAL.incrementAndGet();
    boolean job = kind.equals("Job");
    Map<String, String> labels = Map.of("app", name);
    Json.Builder spec =
        Json.object()
            .with(
                "template",
                Json.object()
                    .with("metadata", Map.of("labels", labels))
                    .with(
                        "spec",
                        scheduledSpec(resources)
                            .with("restartPolicy", job ? "OnFailure" : "Always")));
    lab.apply(
        Json.compact(
            Json.object()
                .with("apiVersion", job ? "batch/v1" : "apps/v1")
                .with("kind", kind)
                .with("metadata", Map.of("name", name))
                .with(
                    "spec",
                    job
                        ? spec.with("backoffLimit", 100)
                        : spec.with("selector", Map.of("matchLabels", labels)))));
    String query = PATH + "?labelSelector=app%3D" + name;
    Wait.until("the pod of " + name, () -> !lab.api().list(query).isEmpty());
    return awaitRunning(lab.api().list(query).getFirst().get("metadata", "name").text());
  }

  /** The ID of its main container, if that runs. */
  public Optional<String> containerId(String name) {
    return status(name).get("containerStatuses").items().stream()
        .filter(container -> container.get("state", "running").isPresent())
        .map(container -> container.get("containerID").text())
        .findFirst();
  }

  /** Waits until it runs in another container than this one, and fails at once if the pod does. */
  public void awaitNewContainer(String name, Optional<String> old) {
    Wait.until(
        name + " to run again",
        Duration.ofMillis(500),
        () ->
            failed().contains(name)
                || containerId(name).filter(id -> !old.equals(Optional.of(id))).isPresent());
    awaitRunning(name);
  }

  /** Kills the pod's running container, and returns that container's ID. */
  @CanIgnoreReturnValue
  public Optional<String> crash(String name) {
    Optional<String> id = containerId(name);
    lab.exec("ctr", "tasks", "kill", "-s", "KILL", id.orElseThrow().replace("containerd://", ""));
    return id;
  }

  /** Kills the pod's running container, and waits until the kubelet has started another. */
  public void proveRestarts(String name) {
    awaitNewContainer(name, crash(name));
  }

  public List<String> failed() {
    return lab.api().list(PATH + "?fieldSelector=status.phase%3DFailed").stream()
        // The containers of a pod that is being deleted end with an error.
        .filter(pod ->
            pod.get("status", "reason").isPresent()
                || !pod.get("metadata", "deletionTimestamp").isPresent())
        .map(pod -> pod.get("metadata", "name").text())
        .toList();
  }

  /** Waits until an event of the pod has this text. */
  public void awaitEvent(String name, String text) {
    Wait.until(
        name + " to have the event " + text,
        Duration.ofMillis(500),
        () ->
            lab
                .api()
                .list(
                    "/api/v1/namespaces/default/events?fieldSelector=involvedObject.name%3D" + name)
                .stream()
                .anyMatch(event -> event.get("message").text().contains(text)));
  }

  /** The lines of {@code kubectl describe pod} that are DeviceFailed events. */
  public List<String> failures(String name) {
    return lab.kubectl("describe pod " + name)
        .lines()
        .filter(line -> line.contains(" DeviceFailed "))
        .toList();
  }

  public void awaitFailure(String name, String text) {
    awaitEvent(name, text);
    if (failures(name).stream().noneMatch(line -> line.contains(text))) {
      throw new AssertionError(
          "kubectl describe pod " + name + " shows no DeviceFailed with " + text);
    }
  }

  public boolean isBound(String name) {
    return lab.api().get(PATH + "/" + name).get("spec", "nodeName").isPresent();
  }

  private Json.Builder scheduledSpec(Map<String, Integer> resources) {
    return spec(container("main", SCRIPT, resources), List.of())
        .with("nodeName", "")
        .with("tolerations", List.of());
  }

  private String create(String name, Json.Builder manifest) {
    lab.api().send("POST", PATH, Json.compact(manifest));
    return name;
  }

  /** Creates a pod and waits until it runs. */
  @CanIgnoreReturnValue
  public String run(Map<String, Integer> resources) {
    return awaitRunning(create(resources));
  }

  /** A count alone can be false; this is the proof that a resource is back. */
  public void proveStarts(Map<String, Integer> resources) {
    delete(run(resources));
  }

  @CanIgnoreReturnValue
  public String awaitRunning(String name) {
    JsonValue status = awaitAdmission(name);
    if (!status.get("phase").text().equals("Running")) {
      throw new AssertionError(
          name + " failed: " + status.get("reason").text() + ": " + status.get("message").text());
    }
    return name;
  }

  /** Waits until the pod runs or has been refused, and returns its status. */
  public JsonValue awaitAdmission(String name) {
    AtomicReference<JsonValue> status = new AtomicReference<>();
    Wait.until(
        name + " to start",
        Duration.ofMillis(300),
        () -> !status.updateAndGet(_ -> status(name)).get("phase").text().equals("Pending"));
    return requireNonNull(status.get());
  }

  /** Whether it still runs in its first container. */
  public boolean isUndisturbed(String name) {
    JsonValue status = status(name);
    return status.get("phase").text().equals("Running")
        && status.get("containerStatuses").items().stream()
            .allMatch(container ->
                container.get("restartCount").number() == 0
                    && container.get("state", "running").isPresent());
  }

  public List<String> output(String name) {
    Wait.until(name + " to print", () -> log(name).contains("started"));
    return log(name).lines().toList();
  }

  public List<String> deviceNodes(String name) {
    return output(name).stream().filter(line -> line.startsWith("/dev/")).toList();
  }

  public String variable(String name, String variable) {
    return output(name).stream()
        .filter(line -> line.startsWith(variable + "="))
        .findFirst()
        .orElseThrow()
        .substring(variable.length() + 1);
  }

  public void delete(String name) {
    lab.api().send("DELETE", PATH + "/" + name, "");
  }

  public JsonValue status(String name) {
    return lab.api().get(PATH + "/" + name).get("status");
  }

  private String log(String name) {
    return lab.api().text(PATH + "/" + name + "/log?container=main");
  }

  public void deleteAll() {
    lab.kubectl("delete pods --all");
  }
}
