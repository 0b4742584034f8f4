package dev.holdfast.watchdog.api;

import dev.holdfast.common.text.Json;
import java.time.Duration;
import java.util.Map;

/**
 * Deletes Holdfast's DaemonSet and waits for its pods. The chart does this before it removes the
 * RBAC, which each watchdog needs to take its condition off its Node.
 */
public final class DaemonSetRemoval {
  private static final int PATIENCE_SECONDS = 90;

  private DaemonSetRemoval() {}

  /** Says whether the pods went in time. One on an unreachable node never does. */
  public static boolean run(KubeApi api, String namespace, String name)
      throws ApiFailure, InterruptedException {
    String path = "/apis/apps/v1/namespaces/" + namespace + "/daemonsets/" + name;
    try {
      var _ = api.send("DELETE", path, Json.object("propagationPolicy", "Foreground"));
      for (int waited = 0; waited < PATIENCE_SECONDS; waited++) {
        Thread.sleep(Duration.ofSeconds(1));
        var _ = api.get(path, Map.of());
      }
      return false;
    } catch (ApiFailure e) {
      if (e.code() != 404) {
        throw e;
      }
      return true;
    }
  }
}
