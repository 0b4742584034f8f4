package dev.holdfast.common.boot;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What holdfast-boot has done since the last reboot. It is kept in a subdirectory of the kubelet's
 * device-plugin directory, which a starting kubelet spares, and which every Holdfast pod mounts.
 *
 * @param run differs for each reboot
 * @param bootId the kernel's, during that run
 * @param skipped why it could keep no pod at all, and what to do about that; empty if it could
 * @param uncovered the resources that pods held, and that it did not list
 * @param problem what it could not do, and what to do about that; empty if there is nothing
 */
public record BootReport(
    String run,
    String bootId,
    String skipped,
    String problem,
    Map<String, Resource> resources,
    List<String> uncovered) {
  static final String FILE = "report.json";

  /** The names are stored. */
  public enum State {
    WAITING(
        "holdfast-boot ended before it had handed over; on the node, journalctl -b -u holdfast-boot"
            + " says why"),
    HANDED_OVER("its plugin has taken over"),
    UNCONFIRMED(
        "a plugin has taken over, but the kubelet may miss its next loss; restart that plugin, and"
            + " check its socket in HOLDFAST_BOOT_RESOURCES"),
    REMOVED("it has left the config; delete the pods that wait for it"),
    TIMED_OUT(
        "no plugin took over within HOLDFAST_BOOT_TIMEOUT, which is the chart's boot.timeout. The"
            + " pods start once one has registered, unless the kubelet restarts before that and"
            + " fails them"),
    STOPPED("holdfast-boot was stopped before a plugin took over");

    private final String description;

    State(String description) {
      this.description = description;
    }

    /** What it means once holdfast-boot has exited. */
    public String describe() {
      return description;
    }
  }

  /**
   * {@code pods} counts those that held its devices at the reboot. In the last report, {@code
   * podUids} leaves out those that have ended since. The first release stored no UIDs.
   */
  public record Resource(int pods, List<String> podUids, State state) {}

  public BootReport {
    resources = Collections.unmodifiableMap(new TreeMap<>(resources));
  }

  /** With its dot, the kubelet does not take it for a checkpoint. */
  public static Path directory(Path pluginDir) {
    return pluginDir.resolve(".holdfast-boot");
  }

  public static Path controlSocket(Path pluginDir) {
    return directory(pluginDir).resolve("control.sock");
  }

  public static boolean isRunning(Path pluginDir) {
    return SocketState.of(controlSocket(pluginDir)) == SocketState.LISTENING;
  }

  public static Optional<BootReport> read(Path pluginDir) {
    JsonValue json = new StateFile(directory(pluginDir), FILE).read();
    Map<String, Resource> resources = new TreeMap<>();
    json.get("resources")
        .fields()
        .forEach((name, resource) ->
            resources.put(
                name,
                new Resource(
                    (int) resource.get("pods").number(),
                    resource.get("podUids").textItems(),
                    state(resource.get("state").text()))));
    return Optional.of(
            new BootReport(
                json.get("run").text(),
                json.get("bootId").text(),
                json.get("skipped").text(),
                json.get("problem").text(),
                resources,
                json.get("uncovered").textItems()))
        .filter(_ -> json.isPresent());
  }

  @CanIgnoreReturnValue
  public boolean write(Path pluginDir) {
    Json.Builder each = Json.object();
    resources.forEach((name, resource) ->
        each.with(
            name,
            Json.object()
                .with("pods", resource.pods())
                .with("podUids", resource.podUids())
                .with("state", resource.state())));
    return new StateFile(directory(pluginDir), FILE)
        .write(
            Json.object()
                .with("run", run)
                .with("bootId", bootId)
                .with("skipped", skipped)
                .with("problem", problem)
                .with("resources", each)
                .with("uncovered", uncovered));
  }

  public boolean is(String resource, State state) {
    Resource found = resources.get(resource);
    return found != null && found.state() == state;
  }

  public BootReport with(String resource, State state) {
    Map<String, Resource> next = new TreeMap<>(resources);
    next.computeIfPresent(resource, (_, old) -> new Resource(old.pods(), old.podUids(), state));
    return new BootReport(run, bootId, skipped, problem, next, uncovered);
  }

  public BootReport withoutUids(Predicate<String> hasEnded) {
    Map<String, Resource> next = new TreeMap<>(resources);
    next.replaceAll((_, old) ->
        new Resource(
            old.pods(), old.podUids().stream().filter(hasEnded.negate()).toList(), old.state()));
    return new BootReport(run, bootId, skipped, problem, next, uncovered);
  }

  public BootReport withProblem(String another) {
    String all = problem.isEmpty() ? another : problem + "; " + another;
    return new BootReport(run, bootId, skipped, all, resources, uncovered);
  }

  /** Names a resource and a number of its pods in a message. */
  public static String withPods(String resource, long pods) {
    return resource + " (" + Text.count(pods, "pod") + ")";
  }

  /** A damaged name counts as the state that promises least. */
  private static State state(String name) {
    return Stream.of(State.values())
        .filter(state -> state.name().equals(name))
        .findFirst()
        .orElse(State.STOPPED);
  }
}
