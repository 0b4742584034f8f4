package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.observe.PluginClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Answers {@code status} and {@code forget} inside the running watchdog. */
public record AdminRequests(
    StatusStore board,
    Runnable lookNow,
    HighestCounts peaks,
    Optional<PluginClient> plugin,
    Callable<List<PodDevices>> holdings) {
  public static final String STATUS = "status ";
  public static final String FORGET = "forget ";
  private static final Duration FRESH_LOOK = Duration.ofSeconds(6);

  public AdminSocket.Reply answer(String request) {
    if (request.startsWith(FORGET)) {
      return forget(request.substring(FORGET.length()));
    }
    return freshSituation()
        .map(situation -> {
          StatusPage page = StatusPage.of(situation, board, explanations(), currentHoldings());
          return new AdminSocket.Reply(
              page.isWell() ? 0 : 1,
              request.equals(STATUS + "json") ? StatusJson.render(page) : StatusText.render(page));
        })
        .orElse(new AdminSocket.Reply(1, "The watchdog has not taken its first look yet."));
  }

  private AdminSocket.Reply forget(String resource) {
    List<String> forgotten = peaks.forget(name -> resource.isEmpty() || name.equals(resource));
    lookNow.run();
    if (forgotten.isEmpty()) {
      return new AdminSocket.Reply(
          resource.isEmpty() ? 0 : 1,
          "No count is remembered"
              + (resource.isEmpty() ? "." : " for " + Text.quote(resource) + "."));
    }
    return new AdminSocket.Reply(
        0,
        "From now on, the present counts are expected of "
            + Text.oneLine(String.join(", ", forgotten))
            + ".");
  }

  private Optional<NodeStatus> freshSituation() {
    CompletableFuture<NodeStatus> next = board.next();
    lookNow.run();
    try {
      return Optional.of(next.get(FRESH_LOOK.toMillis(), TimeUnit.MILLISECONDS));
    } catch (ExecutionException | TimeoutException e) {
      return board.latest();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return board.latest();
    }
  }

  private Map<String, List<String>> explanations() {
    Map<String, List<String>> lines = new HashMap<>();
    plugin
        .flatMap(link -> link.call(stub -> stub.explain(Nothing.getDefaultInstance())))
        .ifPresent(reply ->
            reply
                .getResourcesList()
                .forEach(resource -> lines.put(resource.getResource(), resource.getLinesList())));
    return lines;
  }

  private Optional<List<PodDevices>> currentHoldings() {
    try {
      return Optional.of(holdings.call());
    } catch (Exception e) {
      return Optional.empty();
    }
  }
}
