package dev.holdfast.watchdog.expect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.HardwareStatus;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ThirdPartyView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpectationsTest {
  @TempDir Path node;
  private Optional<List<PodDevices>> holders = Optional.empty();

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
  void eachSourceYieldsItsCount(String rules, Integer count) {
    FakeHost.standard(node, 0);
    assertThat(
            Optional.ofNullable(
                    expected(rules, observed(new PluginView.ThirdParty(), true)).get("x.io/a"))
                .map(Expected::count))
        .isEqualTo(Optional.ofNullable(count));
  }

  @Test
  void aRuleForSomeNodesIsUnknownUntilTheLabelsAre() {
    assertThat(expected("x.io/a=5@size,x.io/a=6", observed(new PluginView.ThirdParty(), false)))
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
  void theMostIsRememberedFromAFileOfFormatVersionOneUntilItIsForgotten() throws IOException {
    Files.copy(Samples.path("state-v1/counts.json"), node.resolve("counts.json"));
    assertThat(expected("", serving("c1", 7)).get("rdma/a"))
        .isEqualTo(new Expected(12, "the most this node has had", 2));
    assertThat(highestCounts().forget("rdma/a"::equals)).containsExactly("rdma/a");
    assertThat(expected("", serving("c1", 5)).get("rdma/a").count()).isEqualTo(5);
  }

  /**
   * A step is config:healthy/selected, with +pending, or "forget". Each is seen by a new process.
   */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          an edit asks for fewer                | a:8/8 b:4/4                 | 4
          fewer, with no edit                   | a:8/8 a:4/4                 | 8
          an edit while the hardware vanishes   | a:8/8 b:0/0                 | 8
          it returns under an edit to fewer     | a:8/8 b:0/0 c:4/4           | 4
          a pool is emptied on purpose          | a:8/8 empty:0/0             | 0
          it then lists CPUs that are not there | a:8/8 empty:0/4+4 empty:0/4 | 0
          it gets devices again, and loses them | a:8/8 empty:0/0 a:4/4 a:0/0 | 4
          all of it moves to another pool       | a:2/2 moved2:0/0            | 0
          all moves but a missing device        | a:2/2 a:1/1 moved1:0/0 moved1:0/0 | 1
          a device goes just as the rest moves  | a:3/3 moved2:0/0 moved2:0/0 | 1
          and then it comes back                | a:3/3 moved2:0/0 moved:1/1  | 1
          an edit while the link is down        | a:63/63 a:0/63 b:0/64       | 64
          an edit to fewer while it is down     | a:63/63 a:0/63 b:0/32       | 32
          an edit while a device is missing     | a:4/4 a:3/3 b:3/3           | 4
          the pool grows while one is missing   | a:4/4 a:3/3 b:7/7           | 8
          the missing one returns with an edit  | a:4/4 a:3/3 b:4/4           | 4
          a node without the hardware           | a:0/0                       | 0
          a new node whose link is down         | a:0/63                      | 63
          hardware that appears unhealthy       | a:0/0 a:0/63                | 63
          a link that is down is accepted       | a:0/63 forget a:0/63        | 0
          it comes up, and goes down again      | a:0/63 forget a:63/63 a:0/63 | 63
          some wait for another pool            | a:1/1 b:1/3+2               | 1
          all wait for another pool             | a:1/1 b:0/1+1               | 1
          """)
  void theExpectedCountFollowsTheResourcesHistory(String story, String steps, int count) {
    Map<String, Expected> expected = Map.of();
    for (String step : steps.split(" +", -1)) {
      if (step.equals("forget")) {
        assertThat(highestCounts().forget(_ -> true)).isNotEmpty();
      } else {
        String[] parts = (step + "+0").split("[:/+]", -1);
        String config = parts[0].replaceAll("[0-9]", "");
        int moved = Integer.parseInt("0" + parts[0].substring(config.length()));
        ResourceStatus.Builder resource =
            resource(config, Integer.parseInt(parts[1]))
                .setEmptied(config.equals("empty") || moved > 0)
                .setMoved(moved)
                .setSelected(Integer.parseInt(parts[2]))
                .setPending(Integer.parseInt(parts[3]));
        expected = expected("", owner(PluginStatus.newBuilder().addResources(resource)));
      }
    }
    assertThat(expected.get("rdma/a").count()).isEqualTo(count);
  }

  /** A step is the config, and a letter for each piece of hardware that the pool has. */
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          it returns as the pool shrinks       | a:xy a:y b:x        | 1
          it returns as the pool grows         | a:xy a:y b:xyz      | 3
          one of two returns                   | a:wxyz a:yz b:xyzuv | 6
          another comes, and it stays away     | a:xy a:y b:yzu      | 4
          all go, and the later loss returns   | a:xyz a:yz a: b:y   | 2
          """)
  void hardwareThatReturnsWithAnEditIsNotExpectedTwice(String story, String steps, int count) {
    Map<String, Expected> expected = Map.of();
    for (String step : steps.split(" ", -1)) {
      String config = step.substring(0, 1);
      int size = step.length() - 2;
      ResourceStatus.Builder functions = resource(config, size);
      ResourceStatus.Builder paths = resource(config, 2 * size).setName("x.io/paths");
      ResourceStatus.Builder shared =
          resource(config, size > 0 ? 63 : 0).setName("x.io/shared").setAdapters(size);
      for (char letter : step.substring(2).toCharArray()) {
        functions.addPorts(PortStatus.newBuilder().setAddress("pf" + letter).addIds("vf" + letter));
        paths.addHardware(
            HardwareStatus.newBuilder()
                .setName("/dev/" + letter)
                .addIds(letter + "1")
                .addIds(letter + "2"));
        shared.addPorts(PortStatus.newBuilder().setAddress("adapter" + letter));
      }
      expected =
          expected(
              "",
              owner(
                  PluginStatus.newBuilder()
                      .addResources(functions)
                      .addResources(paths)
                      .addResources(shared)));
    }
    assertThat(expected.get("rdma/a").count()).isEqualTo(count);
    assertThat(expected.get("x.io/paths").count()).isEqualTo(2 * count);
    assertThat(expected.get("x.io/shared").adapters()).isEqualTo(count);
  }

  @Test
  void anEmptiedPoolDoesNotWaitForAVfThatHasReturnedToAnotherPool() {
    PortStatus both = PortStatus.newBuilder().addIds("x").addIds("y").build();
    PortStatus one = PortStatus.newBuilder().addIds("y").build();
    var _ =
        expected(
            "", owner(PluginStatus.newBuilder().addResources(resource("a", 2).addPorts(both))));
    var _ =
        expected("", owner(PluginStatus.newBuilder().addResources(resource("a", 1).addPorts(one))));
    PluginStatus.Builder moved =
        PluginStatus.newBuilder()
            .addResources(resource("b", 0).setEmptied(true).setMoved(2))
            .addResources(resource("b", 2).setName("rdma/b").addPorts(both));

    assertThat(expected("", owner(moved)).get("rdma/a").count()).isZero();
  }

  @ParameterizedTest(name = "{0} of 2 adapters move")
  @CsvSource({"2, 0, 0", "1, 63, 1"})
  void aSharedPoolStillExpectsTheAdaptersThatDidNotMove(int moved, int count, int adapters) {
    var _ =
        expected(
            "", owner(PluginStatus.newBuilder().addResources(resource("a", 63).setAdapters(2))));
    ResourceStatus.Builder emptied =
        resource("b", 0).setSelected(0).setAdapters(0).setEmptied(true).setMoved(moved);

    assertThat(expected("", owner(PluginStatus.newBuilder().addResources(emptied))).get("rdma/a"))
        .extracting(Expected::count, Expected::adapters)
        .containsExactly(count, adapters);
  }

  @ParameterizedTest
  @CsvSource({
    "ROLE_SUCCESSOR, 0, 2, 0",
    "ROLE_SUCCESSOR, 2, 0, 2",
    "ROLE_YIELDING, 2, 0, 0",
    "ROLE_OWNER, 0, 2, 2"
  })
  void aRenamedPoolMayWaitForTheOldPodToGo(Role role, int healthy, int pending, int count) {
    PluginStatus.Builder plugin =
        PluginStatus.newBuilder()
            .setRole(role)
            .addResources(resource("a", healthy).setPending(pending));
    Observation observed = observed(new PluginView.Answering(plugin.build()), true);
    assertThat(expected("", observed).get("rdma/a").count()).isEqualTo(count);

    expected("", serving("a", 2));
    assertThat(expected("", observed).get("rdma/a").count()).as("one that has served").isEqualTo(2);
  }

  @Test
  void aResourceIsExpectedWhileItsPluginIsAbsent() {
    assertThat(expected("", serving("a", 8))).containsKey("rdma/a");
    assertThat(expected("", observed(new PluginView.Absent(), true))).containsKey("rdma/a");
  }

  @Test
  void aResourceIsExpectedWhileItsConfigCannotBeRead() {
    expected("", serving("a", 8));
    PluginStatus.Builder broken =
        PluginStatus.newBuilder().addConfigFiles(ConfigFileStatus.newBuilder().addErrors("wrong"));
    assertThat(expected("", owner(broken))).containsKey("rdma/a");
  }

  @Test
  void aResourceIsNotExpectedOnceItIsRemovedFromTheConfig() {
    expected("", serving("a", 8));
    Expectations.Result afterRemoval = expectations("").update(owner(PluginStatus.newBuilder()));
    assertThat(afterRemoval.counts()).isEmpty();

    assertThat(expected("", observed(new PluginView.Absent(), true))).isEmpty();
  }

  @Test
  void aWithdrawnResourceIsOnRecordForAsLongAsAPodHoldsIt() {
    expected("", serving("a", 8));
    Observation removed = owner(PluginStatus.newBuilder());
    assertThat(expected("", removed)).as("while the pods are not known").isEmpty();

    holders = Optional.of(List.of(new PodDevices("rdma/a", List.of("0"), "default/p", "c")));
    for (int run = 0; run < 2; run++) {
      assertThat(expected("", owner(PluginStatus.newBuilder())).get("rdma/a"))
          .matches(each -> each.withdrawn() && each.count() == 0);
    }

    PluginStatus yielding = PluginStatus.newBuilder().setRole(Role.ROLE_YIELDING).build();
    assertThat(expected("", observed(new PluginView.Answering(yielding), true)).get("rdma/a"))
        .as("during a rollout")
        .matches(Expected::withdrawn);

    holders = Optional.of(List.of());
    assertThat(expected("", owner(PluginStatus.newBuilder()))).isEmpty();
    assertThat(highestCounts().all()).isEmpty();
  }

  @Test
  void anEmptyPoolCountsAsWithdrawnOnlyIfThatWasMeant() {
    holders = Optional.of(List.of(new PodDevices("rdma/a", List.of("0"), "default/p", "c")));
    expected("", serving("a", 8));
    assertThat(expected("", serving("a", 0)).get("rdma/a").withdrawn()).isFalse();

    Observation emptied =
        owner(PluginStatus.newBuilder().addResources(resource("b", 0).setEmptied(true)));
    assertThat(expected("rdma/a=0", emptied).get("rdma/a").withdrawn()).isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "rdma/a=0, true",
    "rdma/a=0@size=large, true",
    "rdma/a=0@size=small, false",
    "rdma/a=8, false",
    "rdma/a=max, false",
    "rdma/b=0, false"
  })
  void onlyARuleThatExpectsNoneOnThisNodeConfirmsALoss(String rules, boolean confirms) {
    Observation kept =
        owner(PluginStatus.newBuilder().addResources(resource("a", 8).setServingLastGood(true)));

    assertThat(expectations(rules).update(kept).confirmedLosses())
        .isEqualTo(confirms ? List.of("rdma/a") : List.of());
    assertThat(expectations(rules).update(serving("a", 8)).confirmedLosses()).isEmpty();
  }

  @Test
  void besideThePluginANameIsAnotherVendorsOnceItIsListedAndUntilThePluginServesIt() {
    assertThat(expected("x.io/a=max,x.io/b=1", serving("a", 8)))
        .containsEntry("x.io/a", new Expected(3, "the most this node has had", 0, true))
        .containsEntry("x.io/b", new Expected(1, "WATCHDOG_EXPECT", 0, false));
    assertThat(highestCounts().all()).containsOnlyKeys("rdma/a");
    assertThat(
            expected("x.io/a=3", observed(new PluginView.Absent(), true))
                .get("x.io/a")
                .thirdParty())
        .isTrue();
    Observation migrated =
        owner(PluginStatus.newBuilder().addResources(resource("a", 3).setName("x.io/a")));
    assertThat(expected("x.io/a=3", migrated).get("x.io/a").thirdParty()).isFalse();
  }

  @Test
  void withNoListWhatTheNodeHasHadIsGuardedUntilItIsForgotten() throws IOException {
    Files.copy(Samples.path("state-v1/counts.json"), node.resolve("third-party.json"));
    Observation alone = observed(new PluginView.ThirdParty(), true);
    assertThat(expected("", alone)).containsKeys("rdma/a", "x.io/a");
    assertThat(expected("x.io/a=3", alone)).containsOnlyKeys("x.io/a");
    var _ = new HighestCounts(new StateFile(node, "third-party.json")).forget("rdma/a"::equals);
    assertThat(expected("", alone).get("rdma/a").count()).isZero();
  }

  /** As a new watchdog process finds it. */
  private Map<String, Expected> expected(String rules, Observation observed) {
    return expectations(rules).update(observed).counts();
  }

  private HighestCounts highestCounts() {
    return new HighestCounts(new StateFile(node, "counts.json"));
  }

  private Expectations expectations(String rules) {
    return new Expectations(
        ExpectRule.from(new Environment(Map.of("E", rules)), "E"),
        Set.of(),
        highestCounts(),
        new HighestCounts(new StateFile(node, "third-party.json")),
        new PciCounter(node),
        new HardwareHistory(
            name -> new StateFile(node, name), _ -> Set.of(), "boot", Duration.ofSeconds(35)));
  }

  private Observation serving(String config, int healthy) {
    return owner(PluginStatus.newBuilder().addResources(resource(config, healthy)));
  }

  private static ResourceStatus.Builder resource(String config, int healthy) {
    return ResourceStatus.newBuilder()
        .setName("rdma/a")
        .setConfigFingerprint(config)
        .setHealthy(healthy);
  }

  private Observation owner(PluginStatus.Builder plugin) {
    return observed(new PluginView.Answering(plugin.setRole(Role.ROLE_OWNER).build()), true);
  }

  private Observation observed(PluginView plugin, boolean nodeKnown) {
    NodeView view =
        new NodeView(
            NodeView.State.READY,
            Instant.EPOCH,
            Map.of("size", "large", "x.io/count", "2"),
            false,
            34,
            Map.of(),
            Map.of(),
            Optional.empty());
    return new Observation(
        Instant.EPOCH,
        plugin,
        new KubeletView(
            Path.of("k"),
            SocketState.LISTENING,
            Optional.of(Map.of("x.io/a", new HealthyIds(3, 0))),
            false,
            List.of(),
            Optional.empty(),
            Optional.empty(),
            holders.map(devices -> new PodList(List.of("default/p"), devices))),
        Optional.of(view).filter(_ -> nodeKnown),
        ThirdPartyView.NONE,
        Map.of(),
        Optional.empty(),
        Instant.EPOCH);
  }
}
