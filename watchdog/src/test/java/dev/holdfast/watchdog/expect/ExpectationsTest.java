package dev.holdfast.watchdog.expect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.settings.Environment;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.StandInHost;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpectationsTest {
  @TempDir Path node;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          x.io/a=5                                   | 5
          x.io/a = 5 @ size=large, x.io/a=6          | 5
          x.io/a=5@size=small,x.io/a=6@size          | 6
          x.io/a=5@absent                            |
          x.io/a=label:x.io/count                    | 2
          x.io/a=label:x.io/count*4                  | 8
          x.io/a=label:size                          |
          x.io/a=pci:15b3:02                         | 4
          x.io/a=pci:0x15B3:0207*10                  | 10
          x.io/a=pci:10de:03                         | 0
          x.io/a=max                                 | 3
          """)
  void eachSourceGivesItsCount(String rules, Integer count) {
    StandInHost.standard(node, 0);
    assertThat(
            Optional.ofNullable(
                    expectations(rules).of(seen(new PluginView.Foreign(), true)).get("x.io/a"))
                .map(Expected::count))
        .isEqualTo(Optional.ofNullable(count));
  }

  @Test
  void aRuleForSomeNodesIsUnknownUntilTheLabelsAre() {
    assertThat(expectations("x.io/a=5@size,x.io/a=6").of(seen(new PluginView.Foreign(), false)))
        .isEmpty();
  }

  @Test
  void everyBadEntryIsNamed() {
    Environment environment = new Environment(Map.of("E", "a=1,x.io/a,x.io/a=-1,x.io/b=2"));
    assertThat(ExpectRule.from(environment, "E")).hasSize(1);
    assertThat(environment.faults())
        .hasSize(3)
        .first()
        .asString()
        .contains("\"a=1\"", "domain/name");
  }

  @Test
  void theMostUnderOneConfigIsRememberedFromAFileOfFormatVersionOne() throws IOException {
    Files.copy(Samples.path("state-v1/counts.json"), node.resolve("counts.json"));
    assertThat(expectations("").of(serving("c1", 7)).get("rdma/a"))
        .isEqualTo(new Expected(12, "the most this node has had", 2));
    assertThat(expectations("").of(serving("c2", 7)).get("rdma/a").count()).isEqualTo(7);
    assertThat(expectations("").of(serving("c2", 5)).get("rdma/a").count()).isEqualTo(7);
    assertThat(new Peaks(node).forget("rdma/a"::equals)).containsExactly("rdma/a");
    assertThat(expectations("").of(serving("c2", 5)).get("rdma/a").count()).isEqualTo(5);
  }

  private Expectations expectations(String rules) {
    return new Expectations(
        ExpectRule.from(new Environment(Map.of("E", rules)), "E"),
        new Peaks(node),
        new PciCensus(node));
  }

  private static Observation serving(String config, int healthy) {
    return seen(
        new PluginView.Answering(
            PluginStatus.newBuilder()
                .setRole(Role.ROLE_OWNER)
                .addResources(
                    ResourceStatus.newBuilder()
                        .setName("rdma/a")
                        .setConfigFingerprint(config)
                        .setHealthy(healthy))
                .build()),
        true);
  }

  private static Observation seen(PluginView plugin, boolean nodeKnown) {
    NodeView view =
        new NodeView(
            true,
            true,
            false,
            Map.of("size", "large", "x.io/count", "2"),
            Map.of(),
            Map.of(),
            List.of());
    return new Observation(
        Instant.EPOCH,
        plugin,
        new KubeletView(
            Path.of("k"),
            SocketState.LISTENING,
            Optional.of(Map.of("x.io/a", new Tally(3, 0))),
            List.of(),
            Optional.empty(),
            Optional.empty()),
        Optional.of(view).filter(_ -> nodeKnown));
  }
}
