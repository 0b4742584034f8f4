package dev.holdfast.watchdog.status;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Explanations;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.PluginClient;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Answers the {@code status} and {@code forget} commands, on the admin socket's threads.
 *
 * @param declared the resources to which WATCHDOG_EXPECT gives a count
 */
public record AdminRequests(
    StatusStore store,
    Runnable checkWriteAccess,
    Runnable wakeLoop,
    List<HighestCounts> highest,
    HardwareHistory hardware,
    Set<String> declared,
    Optional<PluginClient> plugin,
    Callable<PodList> listPods) {
  public static final String STATUS = "status ";
  public static final String FORGET = "forget ";
  private static final Duration FRESH_STATUS_TIMEOUT = Duration.ofSeconds(6);

  public AdminSocket.Reply answer(String request) {
    if (request.startsWith(FORGET)) {
      return forget(request.substring(FORGET.length()));
    }
    checkWriteAccess.run();
    NodeStatus status = awaitFreshStatus().orElse(null);
    if (status == null) {
      return new AdminSocket.Reply(1, "The watchdog has not taken its first look yet.");
    }
    StatusPage page =
        new StatusPage(
            Audience.OPERATOR, status, store.totals().recent(), explanations(), podDevices(status));
    return new AdminSocket.Reply(
        page.isHealthy() ? 0 : 1,
        request.equals(STATUS + "json") ? StatusJson.render(page) : StatusText.render(page));
  }

  private AdminSocket.Reply forget(String resource) {
    Predicate<String> which = name -> resource.isEmpty() || name.equals(resource);
    List<String> kept =
        store.latest().map(status -> status.observed().sent()).orElse(List.of()).stream()
            .filter(ResourceStatus::getServingLastGood)
            .map(ResourceStatus::getName)
            .filter(which)
            .toList();
    if (!kept.isEmpty() && !plugin.orElseThrow().confirmLoss(resource)) {
      return new AdminSocket.Reply(1, "The plugin does not answer; try again.");
    }
    List<String> forgotten =
        highest.stream().flatMap(counts -> counts.forget(which).stream()).toList();
    hardware.forget(which);
    List<String> repaired = hardware.forgetRestarts(which);
    wakeLoop.run();
    if (forgotten.isEmpty() && kept.isEmpty()) {
      return resource.isEmpty()
          ? new AdminSocket.Reply(0, "No count is remembered.")
          : new AdminSocket.Reply(1, "No count is remembered for " + Text.quote(resource) + ".");
    }
    List<String> others = forgotten.stream().filter(name -> !kept.contains(name)).toList();
    List<String> unchanged = stillFaulty(others.stream().filter(declared::contains).toList());
    if (!unchanged.isEmpty()) {
      return new AdminSocket.Reply(
          1,
          Text.oneLine(
              "WATCHDOG_EXPECT still says what "
                  + String.join(", ", unchanged)
                  + " should have, and forget cannot change that. Change its entry, or label the"
                  + " Node; see docs/device-failures.md."));
    }
    String confirmed =
        kept.isEmpty() ? "" : "The loss of " + String.join(", ", kept) + " is confirmed. ";
    String expected =
        others.isEmpty()
            ? ""
            : "From now on, the present counts are expected of "
                + String.join(", ", others)
                + (Collections.disjoint(others, declared)
                    ? ". "
                    : ", unless WATCHDOG_EXPECT gives them. ");
    String restarts =
        repaired.isEmpty()
            ? ""
            : "The plugin of "
                + String.join(", ", repaired)
                + " may be restarted again for a device that fails.";
    return new AdminSocket.Reply(0, Text.oneLine((confirmed + expected + restarts).strip()));
  }

  private List<String> stillFaulty(List<String> resources) {
    if (resources.isEmpty()) {
      return resources;
    }
    // The first pass may have begun before the counts were forgotten.
    awaitFreshStatus();
    Alarms alarms = awaitFreshStatus().map(NodeStatus::alarms).orElse(Alarms.NONE);
    return resources.stream()
        .filter(name ->
            Stream.of(Subject.Check.COUNT, Subject.Check.LINK)
                .anyMatch(check -> alarms.verdict(check.of(name)).orElse(null) instanceof Fault))
        .toList();
  }

  /** Wakes the loop, and waits for its next pass. */
  @CanIgnoreReturnValue
  public Optional<NodeStatus> awaitFreshStatus() {
    CompletableFuture<NodeStatus> next = store.next();
    wakeLoop.run();
    try {
      return Optional.of(next.get(FRESH_STATUS_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS));
    } catch (ExecutionException | TimeoutException e) {
      return store.latest();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return store.latest();
    }
  }

  private Map<String, List<String>> explanations() {
    Map<String, List<String>> lines = new HashMap<>();
    plugin
        .flatMap(client -> client.call(stub -> stub.explain(Nothing.getDefaultInstance())))
        .map(Explanations::getResourcesList)
        .orElse(List.of())
        .forEach(resource -> lines.put(resource.getResource(), resource.getLinesList()));
    return lines;
  }

  private Optional<List<PodDevices>> podDevices(NodeStatus status) {
    List<String> watched = status.resources().stream().map(ResourceDiagnosis::name).toList();
    try {
      return Optional.of(
          listPods.call().devices().stream()
              .filter(devices -> watched.contains(devices.resource()))
              .sorted(Comparator.comparing(PodDevices::resource).thenComparing(PodDevices::pod))
              .toList());
    } catch (Exception e) {
      return Optional.empty();
    }
  }
}
