package dev.holdfast.watchdog.kube;

import dev.holdfast.common.text.Json;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.MonotonicClock;
import java.io.IOException;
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

  private DaemonSetRemoval() {}

  /** Returns whether the pods were gone in time. One on an unreachable node never is. */
  public static boolean run(KubeApi api, String namespace, String name)
      throws IOException, InterruptedException {
    return run(api, namespace, name, new MonotonicClock(), Thread::sleep);
  }

  static boolean run(
      KubeApi api, String namespace, String name, InstantSource clock, Sleeper sleeper)
      throws IOException, InterruptedException {
    String path = "/apis/apps/v1/namespaces/" + namespace + "/daemonsets/" + name;
    Instant deadline = clock.instant().plus(TIMEOUT);
    Backoff backoff = new Backoff();
    boolean deleted = false;
    while (true) {
      Duration wait = POLL;
      try {
        if (deleted) {
          api.get(path, Map.of());
        } else {
          api.send("DELETE", path, Json.object().with("propagationPolicy", "Foreground"));
          deleted = true;
        }
        backoff.reset();
      } catch (ApiFailure e) {
        if (e.code() == 404) {
          return true;
        }
        wait = Durations.max(POLL, backoff.step(e));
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
