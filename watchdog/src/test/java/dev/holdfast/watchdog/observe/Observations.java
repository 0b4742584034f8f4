package dev.holdfast.watchdog.observe;

import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.rpc.SocketState;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** For tests in which only the plugin and the kubelet's pods matter. */
public final class Observations {
  private Observations() {}

  public static Observation of(Instant now, PluginView plugin, Optional<PodList> pods) {
    return new Observation(
        now,
        plugin,
        kubelet(pods, KubeletView.Holders.NONE),
        Optional.empty(),
        ThirdPartyView.NONE,
        Map.of(),
        Optional.empty(),
        Instant.EPOCH);
  }

  static KubeletView kubelet(Optional<PodList> pods, KubeletView.Holders holders) {
    return new KubeletView(
        Path.of("k"),
        SocketState.LISTENING,
        Optional.empty(),
        false,
        List.of(),
        Optional.empty(),
        Optional.empty(),
        pods,
        holders,
        Optional.empty());
  }
}
