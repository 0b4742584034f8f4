package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.Json;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes counts to the Node's allocatable. */
public final class NodeAllocatable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeAllocatable.class);

  private final KubeApi api;
  private final String nodeName;
  private final InstantSource clock;
  private final Backoff backoff = new Backoff();
  private final FailureLog failures = new FailureLog(LOG);
  private Instant notBefore = Instant.MIN;

  public NodeAllocatable(KubeApi api, String nodeName, InstantSource clock) {
    this.api = api;
    this.nodeName = nodeName;
    this.clock = clock;
  }

  /** Returns whether it has written. After a failure it backs off, and does not try. */
  public boolean write(Map<String, Integer> counts) {
    if (clock.instant().isBefore(notBefore)) {
      return false;
    }
    Json.Builder quantities = Json.object();
    counts.forEach((name, count) -> quantities.with(name, count.toString()));
    try {
      api.send(
          "PATCH",
          "/api/v1/nodes/" + nodeName + "/status",
          Json.object().with("status", Json.object().with("allocatable", quantities)));
      backoff.reset();
      failures.recovered("The Node's allocatable can be written again");
      LOG.info("Wrote the Node's allocatable: {}", counts);
      return true;
    } catch (ApiFailure e) {
      notBefore = clock.instant().plus(backoff.step(e));
      failures.failed(
          "Cannot write the Node's allocatable, which needs patch on nodes/status: "
              + e.getMessage());
      return false;
    }
  }
}
