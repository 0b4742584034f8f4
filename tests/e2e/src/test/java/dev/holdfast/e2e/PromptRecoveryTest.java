package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What makes a recovery prompt, with a watchdog that would not poll for an hour. */
class PromptRecoveryTest extends LabTestBase {
  @BeforeAll
  void deploy() {
    holdfast.deploy(
        Holdfast.rdma98(), Map.of("WATCHDOG_POLL_INTERVAL", "1h", "WATCHDOG_NODE_GRACE", "1h"));
  }

  @Test
  void aCompetitorWhoseSocketWakesNobodyIsSeenToComeAndGo() {
    Wait.until("the Node's count", () -> kubelet.allocatable(A) == 1000);
    Wait.holds("it to serve", Duration.ofSeconds(2), () -> kubelet.count(A) == 1000);

    var _ =
        faults.displaceUnseen(
            A,
            () -> {
              events.awaitWith("ResourceContested", ".intruder");
              Wait.holds(
                  "the competitor to serve", Duration.ofSeconds(2), () -> kubelet.count(A) == 3);
            });

    assertBack(Holdfast.RDMA_98);
  }

  @Test
  void aNewKubeletGetsTheServersThatWereStartedWhileItWasDown() throws IOException {
    Path spares = lab.pluginDir().resolve(SocketNames.SPARE_DIRECTORY);
    lab.stopComponent("kubelet");
    Wait.until(
        "the spare servers", () -> SocketNames.live(spares).size() == Holdfast.RDMA_98.size());
    Set<Optional<String>> ready = identitiesIn(spares);

    kubelet.start();

    assertBack(Holdfast.RDMA_98);
    assertThat(identitiesIn(lab.pluginDir())).containsAll(ready);
  }

  @Test
  void aPluginThatIsKilledWhileItHasSpareServersLeavesNoneBehind() throws IOException {
    Path spares = lab.pluginDir().resolve(SocketNames.SPARE_DIRECTORY);
    lab.stopComponent("kubelet");
    Wait.until(
        "the spare servers", () -> SocketNames.live(spares).size() == Holdfast.RDMA_98.size());
    List<String> left = Directories.names(spares);
    holdfast.process("plugin").destroyForcibly();
    Wait.until("its end", () -> SocketNames.live(spares).isEmpty());

    kubelet.start();
    assertBack(Holdfast.RDMA_98);
    assertThat(Directories.names(spares)).doesNotContainAnyElementsOf(left);
  }

  private static Set<Optional<String>> identitiesIn(Path directory) throws IOException {
    return SocketNames.live(directory).stream()
        .map(Directories::identity)
        .collect(Collectors.toSet());
  }
}
