package dev.holdfast.watchdog.kube;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.MonotonicClock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;

/**
 * Deletes Holdfast's DaemonSet and waits for its pods. The chart does this before it removes the
 * RBAC, which each watchdog needs to take its condition off its Node.
 */
public final class DaemonSetRemoval {
  static final Duration TIMEOUT = Duration.ofSeconds(90);
  private static final Duration POLL = Duration.ofSeconds(1);

  /** Lets time pass on the clock. */
  interface Sleeper {
    void sleep(Duration duration) throws InterruptedException;
  }

  private DaemonSetRemoval() {}

  /** Says whether the pods went in time. One on an unreachable node never does. */
  public static boolean run(KubeApi api, String namespace, String name)
      throws ApiFailure, InterruptedException {
    return run(api, namespace, name, new MonotonicClock(), Thread::sleep);
  }

  static boolean run(
      KubeApi api, String namespace, String name, InstantSource clock, Sleeper sleeper)
      throws ApiFailure, InterruptedException {
    String path = "/apis/apps/v1/namespaces/" + namespace + "/daemonsets/" + name;
    Instant deadline = clock.instant().plus(TIMEOUT);
    Retry retry = new Retry();
    boolean deleted = false;
    while (true) {
      Duration wait = POLL;
      try {
        var _ =
            deleted
                ? api.get(path, Map.of())
                : api.send("DELETE", path, Json.object().with("propagationPolicy", "Foreground"));
        deleted = true;
        retry.succeeded();
      } catch (ApiFailure e) {
        if (e.code() == 404) {
          return true;
        }
        wait = Durations.max(POLL, retry.after(e));
        if (!e.isTransient() || (!deleted && clock.instant().plus(wait).isAfter(deadline))) {
          throw e;
        }
      }
      if (deleted && clock.instant().plus(wait).isAfter(deadline)) {
        return false;
      }
      sleeper.sleep(wait);
    }
  }
}
