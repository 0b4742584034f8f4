package dev.holdfast.watchdog.act;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.names.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RolloutGateTest {
  private static final Instant START = Instant.EPOCH;

  @TempDir Path folder;

  @Test
  void onlyAPodThatHasNeverServedBesideOneThatDoesMustExit() throws IOException {
    RolloutGate gate = new RolloutGate(folder, START);
    assertThat(gate.mustExit(seen(60, false))).as("alone on the node").isFalse();
    try (ServerSocketChannel _ = listen("aaaaaaaa")) {
      assertThat(gate.mustExit(seen(60, false))).as("beside its own plugin").isFalse();
      try (ServerSocketChannel _ = listen("bbbbbbbb")) {
        assertThat(gate.mustExit(seen(9, false))).as("within its time").isFalse();
        assertThat(gate.mustExit(seen(10, false))).isTrue();
        assertThat(gate.mustExit(seen(11, true))).isFalse();
        assertThat(gate.mustExit(seen(60, false))).as("once it has served").isFalse();
      }
    }
  }

  @Test
  void itClosesWellBeforeTheManifestLetsTheOldPodGo() throws IOException {
    Matcher seconds =
        Pattern.compile("minReadySeconds: (\\d+)")
            .matcher(
                Files.readString(Samples.root().resolve("deploy/daemonset-two-containers.yaml")));
    assertThat(seconds.find()).isTrue();
    assertThat(Long.parseLong(seconds.group(1)))
        .isGreaterThanOrEqualTo(RolloutGate.PATIENCE.toSeconds() + 5);
  }

  private ServerSocketChannel listen(String instance) throws IOException {
    return ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(folder.resolve(SocketNames.ours(instance, 1))));
  }

  private static Observation seen(int second, boolean ready) {
    return new Observation(
        START.plusSeconds(second),
        new PluginView.Answering(
            PluginStatus.newBuilder().setInstance("aaaaaaaa").setReady(ready).build()),
        new KubeletView(
            Path.of("k"),
            SocketState.LISTENING,
            Optional.empty(),
            List.of(),
            Optional.empty(),
            Optional.empty()),
        Optional.empty());
  }
}
