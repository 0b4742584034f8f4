package dev.holdfast.watchdog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Policy;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.Safeguard;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import dev.holdfast.watchdog.status.NodeStatus;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What the loop hands to the threads that write to the Node. */
class LoopTest {
  private static final String GPU = "vendor.io/gpu";

  private final List<String> handedOver = new ArrayList<>();
  private final Settings settings =
      Settings.from(new Environment(Map.of("WATCHDOG_EXPECT", GPU + "=1")));
  private final Loop loop =
      new Loop(
          settings.policy(),
          _ -> observe(),
          _ -> List.of(),
          new Expectations(
              settings.expect(),
              Set.of(),
              new HighestCounts(Storage.NONE),
              new HighestCounts(Storage.NONE),
              new PciCounter(Path.of("host")),
              new HardwareHistory(
                  _ -> Storage.NONE, _ -> Set.of(), "boot", Policy.DEFAULT.nodeGrace())),
          new AlarmFile(Storage.NONE, "boot"),
          Optional.empty(),
          new Writers());
  private Optional<NodeView> node = Optional.empty();

  @Test
  void nothingIsHandedOverUntilAPassHasSeenWhetherTheNodeIsPaused() {
    loop.reconcile();
    assertThat(handedOver).isEmpty();

    node =
        Optional.of(
            new NodeView(
                NodeView.State.READY,
                Instant.EPOCH,
                Map.of(),
                false,
                34,
                Map.of(GPU, 1),
                Map.of(GPU, 1),
                Optional.empty()));
    loop.reconcile();
    assertThat(handedOver).containsExactly(GPU, "the condition");
  }

  private Observation observe() {
    return new Observation(
        Instant.EPOCH,
        new PluginView.ThirdParty(),
        new KubeletView(
            Path.of("kubelet.sock"),
            SocketState.LISTENING,
            Optional.of(Map.of(GPU, new HealthyIds(1, 1))),
            false,
            List.of(),
            Optional.empty(),
            Optional.empty(),
            Optional.empty()),
        node,
        ThirdPartyView.NONE,
        Map.of(
            Safeguard.NODE_WATCH,
            node.isPresent() ? new Safeguard.Works() : new Safeguard.Untested()),
        Optional.empty(),
        Instant.EPOCH);
  }

  private final class Writers implements Effects {
    @Override
    public void guardAllocatable(Observation observed, Set<String> own, Set<String> others) {
      handedOver.addAll(own);
      handedOver.addAll(others);
    }

    @Override
    public void setCondition(NodeStatus status) {
      handedOver.add("the condition");
    }

    @Override
    public void leaveConditionAlone() {}

    @Override
    public int budgetLeft() {
      return 3;
    }

    @Override
    public int eventsWaiting() {
      return 0;
    }

    @Override
    public void keepHouse(Observation observed, List<String> confirmedLosses) {}

    @Override
    public Optional<NodeEvent> apply(Action action, Set<String> ended) {
      return Optional.empty();
    }

    @Override
    public void findPodsOf(Set<String> faults) {}

    @Override
    public void send(NodeEvent event) {}

    @Override
    public void openGate() {}
  }
}
