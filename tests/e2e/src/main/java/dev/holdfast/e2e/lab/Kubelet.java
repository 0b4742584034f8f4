package dev.holdfast.e2e.lab;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.proto.podresources.PodResourcesListerGrpc;
import dev.holdfast.proto.podresources.Query;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lab's kubelet, seen from outside. */
public record Kubelet(Lab lab) {
  private static final Pattern LIST =
      Pattern.compile(
          "I(\\d\\d)(\\d\\d) (\\S+) .*\"State pushed for device plugin\".*"
              + " resource(?:Name)?=\"([^\"]+)\".*");

  /** The healthy IDs of each resource, from the pod-resources API. */
  public Map<String, Set<String>> listed() {
    ManagedChannel channel = lab.rpc().connect(lab.podResourcesSocket());
    try {
      Map<String, Set<String>> listed = new TreeMap<>();
      PodResourcesListerGrpc.newBlockingStub(channel)
          .withDeadlineAfter(Duration.ofSeconds(10))
          .getAllocatableResources(Query.getDefaultInstance())
          .getDevicesList()
          .forEach(entry ->
              listed
                  .computeIfAbsent(entry.getResourceName(), _ -> new HashSet<>())
                  .addAll(entry.getDeviceIdsList()));
      return listed;
    } finally {
      channel.shutdownNow();
    }
  }

  public int count(String resource) {
    return listed().getOrDefault(resource, Set.of()).size();
  }

  public boolean lists(Map<String, Integer> counts) {
    Map<String, Set<String>> listed = listed();
    return counts.entrySet().stream()
        .allMatch(
            entry -> listed.getOrDefault(entry.getKey(), Set.of()).size() == entry.getValue());
  }

  public void awaitCounts(Map<String, Integer> counts) {
    Wait.until("the kubelet to list " + counts, Duration.ofMillis(100), () -> lists(counts));
  }

  public List<PodDevices> holdings() {
    return Unchecked.get(() -> PodList.ask(lab.rpc(), lab.podResourcesSocket()).devices());
  }

  public JsonValue node() {
    return lab.api().get("/api/v1/nodes/" + lab.name());
  }

  public void labelNode(String key, String value) {
    lab.api()
        .send(
            "PATCH",
            "/api/v1/nodes/" + lab.name(),
            Json.compact(Map.of("metadata", Map.of("labels", Map.of(key, value)))));
  }

  public int allocatable(String resource) {
    String quantity = node().get("status", "allocatable", resource).text();
    return quantity.isEmpty() ? 0 : Integer.parseInt(quantity.replace("k", "000"));
  }

  /** Waits until the Node has these counts too, so that the scheduler goes by them. */
  public void awaitAllocatable(Map<String, Integer> counts) {
    awaitCounts(counts);
    counts.forEach((resource, count) ->
        Wait.until(
            "the Node to have " + count + " of " + resource,
            Duration.ofMillis(400),
            () -> allocatable(resource) == count));
  }

  /** Returns the time at which the new kubelet.sock appeared. */
  @CanIgnoreReturnValue
  public Instant restart(boolean kill) {
    if (kill) {
      lab.killComponent("kubelet");
    } else {
      lab.stopComponent("kubelet");
    }
    return start();
  }

  /**
   * A kubelet checks once a second whether it has its Node, and then admits its pods. If it has the
   * Node at its first check, it can admit them before it has even dialled a plugin that registered
   * in time. That is a limit in docs/performance.md, and the frozen API server rules it out here.
   */
  @CanIgnoreReturnValue
  public Instant restartWithItsUsualWait(boolean kill) {
    Faults faults = new Faults(lab);
    ProcessHandle apiServer = lab.processes("kube-apiserver").getFirst();
    faults.freeze(apiServer);
    try {
      return restart(kill);
    } finally {
      faults.thaw(apiServer);
    }
  }

  @CanIgnoreReturnValue
  public Instant start() {
    Path socket = lab.pluginDir().resolve(SocketNames.KUBELET);
    Optional<String> old = Directories.identity(socket);
    lab.startComponent("kubelet");
    Wait.until(
        "a new kubelet.sock",
        Duration.ofMillis(100),
        () ->
            Directories.identity(socket)
                .filter(identity -> !old.equals(Optional.of(identity)))
                .isPresent());
    return Unchecked.get(() -> Files.getLastModifiedTime(socket).toInstant());
  }

  /** How often this kubelet's sync loop had backed off by the time that kubelet.sock was made. */
  public long sleepsBeforeItsSocket() {
    return Unchecked.get(this::tail).reversed().stream()
        .takeWhile(line -> !line.contains("Starting kubelet main sync loop"))
        .toList()
        .reversed()
        .stream()
        .takeWhile(line -> !line.contains("Starting Kubelet Plugin Manager"))
        .filter(line -> line.contains("Skipping pod synchronization"))
        .count();
  }

  /**
   * How long after {@code since} the kubelet had a list of each of these resources. It is read from
   * the kubelet's log afterwards, so that measuring takes nothing from what is measured.
   */
  public Duration timeToList(Collection<String> resources, Instant since) {
    Map<String, Instant> first = new HashMap<>();
    Wait.until(
        "lists of " + resources,
        Duration.ofMillis(300),
        () -> {
          for (String line : tail()) {
            Matcher list = LIST.matcher(line);
            if (line.contains("State pushed")
                && list.find()
                && resources.contains(list.group(4))
                && !time(list).isBefore(since)) {
              first.putIfAbsent(list.group(4), time(list));
            }
          }
          return first.size() == resources.size();
        });
    return Duration.between(since, Collections.max(first.values()));
  }

  private List<String> tail() throws IOException {
    try (InputStream in = Files.newInputStream(lab.log("kubelet"))) {
      in.skipNBytes(Math.max(0, Files.size(lab.log("kubelet")) - 1_000_000));
      return new String(in.readAllBytes(), UTF_8).lines().toList();
    }
  }

  private static Instant time(Matcher line) {
    ZoneId zone = ZoneId.systemDefault();
    return LocalDate.of(
            LocalDate.now(zone).getYear(),
            Integer.parseInt(line.group(1)),
            Integer.parseInt(line.group(2)))
        .atTime(LocalTime.parse(line.group(3)))
        .atZone(zone)
        .toInstant();
  }

  /** Holdfast's condition on the Node; absent if there is none. */
  public JsonValue condition() {
    return node().get("status", "conditions").items().stream()
        .filter(item -> item.get("type").text().equals("DevicePluginProblem"))
        .findFirst()
        .orElse(JsonValue.ABSENT);
  }
}
