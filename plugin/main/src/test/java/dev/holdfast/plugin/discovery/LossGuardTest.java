package dev.holdfast.plugin.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.core.model.PoolOrigin.Loss;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.SriovConfigs;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** A pool loses its devices only if the config, a label or the operator says so. */
class LossGuardTest {
  /** A file with one pool of two devices, and a slip that leaves the pool none. */
  enum Family {
    RDMA(
        "rdma/a",
        "a.json",
        "{'configList': [{'resourceName': 'a', 'rdmaHcaMax': 2, 'selectors': {'deviceIDs':"
            + " ['101b']}}]}",
        "101b",
        "102b"),
    SRIOV(
        "intel.com/a",
        "a.json",
        "{'resourceList': [{'resourceName': 'a', 'selectors': {'devices': ['1889'], 'drivers':"
            + " ['iavf']}}]}",
        "1889",
        "1888"),
    EXCLUSIVE_CPUS(
        "nokia.k8s.io/exclusive",
        "poolconfig-a.yaml",
        "{'pools': {'exclusive': {'cpus': '4-5'}}}",
        "4-5",
        "44-45"),
    GENERIC(
        "x.io/aa",
        "a.yaml",
        "{'domain': 'x.io', 'devices': [{'name': 'aa', 'groups': [{'count': 2, 'paths': [{'path':"
            + " '/dev/tty0'}]}]}]}",
        "tty0",
        "tty9");

    final String resource;
    final String file;
    final String good;
    final String typo;

    Family(String resource, String file, String text, String right, String wrong) {
      this.resource = resource;
      this.file = file;
      this.good = text.replace('\'', '"');
      this.typo = good.replace(right, wrong);
    }

    String forRole(String role) {
      return "{\"nodeSelector\": {\"role\": \"" + role + "\"}, " + good.substring(1);
    }
  }

  @AutoClose private InventoryFixture fixture;

  @BeforeEach
  void create(@TempDir Path root) {
    fixture = new InventoryFixture(root);
    fixture.host.node("/dev/tty0");
  }

  @ParameterizedTest
  @EnumSource
  void aTypoKeepsThePoolThroughRestartsUntilItIsCorrected(Family family) {
    start(family.file, family.good);
    String fingerprint = fixture.snapshot.published().getFirst().fingerprint();

    edit(family.file, family.typo);

    assertKeptAcrossRestarts(family.resource, family.file + ":1:", "the hardware is still there");
    assertThat(fixture.snapshot.published().getFirst().fingerprint()).isEqualTo(fingerprint);
    edit(family.file, family.good);
    assertApplied(family.resource, 2, Loss.NONE);
  }

  @ParameterizedTest
  @EnumSource
  void aFileThatBreaksAfterATypoReportsOnlyItsNewError(Family family) {
    start(family.file, family.good);
    edit(family.file, family.typo);

    edit(family.file, "\n\n" + family.good.substring(0, family.good.length() - 3));

    assertThat(errors()).singleElement().asString().startsWith(family.file + ":3:");
    assertThat(fixture.healthy(family.resource)).hasSize(2);
    edit(family.file, family.typo);
    assertKeptAcrossRestarts(family.resource, "the hardware is still there");
  }

  @ParameterizedTest
  @EnumSource
  void aConfirmedTypoEmptiesThePoolForGood(Family family) {
    start(family.file, family.good);
    edit(family.file, family.typo);

    fixture.inventory.config().confirmLoss("other.io/name");
    fixture.scan();
    assertThat(fixture.healthy(family.resource)).hasSize(2);
    fixture.inventory.config().confirmLoss(family.resource);
    fixture.scan();

    assertApplied(family.resource, 0, Loss.MEANT);
    fixture.start();
    assertApplied(family.resource, 0, Loss.MEANT);
  }

  @ParameterizedTest
  @EnumSource
  void aConfirmationDoesNotCoverALaterMistake(Family family) {
    start(family.file, family.good);
    fixture.inventory.config().confirmLoss("");

    edit(family.file, family.typo);

    assertThat(fixture.healthy(family.resource)).hasSize(2);
  }

  @ParameterizedTest
  @EnumSource
  void withNoFileLeftThePoolIsKeptUntilItsLossIsConfirmed(Family family) {
    start(family.file, family.good);

    delete(family.file);

    assertKeptAcrossRestarts(family.resource, "no config file is left");
    fixture.inventory.config().confirmLoss("");
    fixture.scan();
    assertThat(fixture.resources()).isEmpty();
    assertThat(errors()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aMistakeThatComesWithTheUpgradeIsJudgedByTheStoredConfig(Family family) {
    start(family.file, family.good);
    Trees.delete(fixture.stateDir.resolve("last-good.json"));

    start(family.file, family.typo);

    assertKeptAcrossRestarts(family.resource, "the hardware is still there");
  }

  @ParameterizedTest
  @EnumSource
  void aSlipInTheNodeSelectorKeepsThePoolAndALabelTakesItAway(Family family) {
    start(family.file, family.forRole("gpu"));
    label("gpu");

    edit(family.file, family.forRole("gup"));
    assertKeptAcrossRestarts(family.resource, "now asks for {role=gup}");

    label("storage");
    assertThat(fixture.resources()).isEmpty();
    assertThat(errors()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aFileThatIsRenamedAndBrokenAtOnceLosesNothing(Family family) {
    start(family.file, family.good);

    fixture.write("new-" + family.file, family.good.substring(0, 20));
    delete(family.file);

    assertKeptAcrossRestarts(family.resource, "may have moved to \"new-" + family.file);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          RDMA           | "rdmaHcaMax": 2 | "rdmaHcaMax": 0        | "rdmaHcaMx": 2
          EXCLUSIVE_CPUS | "cpus": "4-5"   | "cpus": ""             | "cpu": "4-5"
          GENERIC        | "groups": [     | "groups": [], "old": [ | "group": [
          """)
  void aPoolIsEmptiedByItsOwnKeyAndNotByAMisspeltOne(
      Family family, String key, String emptied, String misspelt) {
    start(family.file, family.good);

    edit(family.file, family.good.replace(key, misspelt));
    assertThat(fixture.healthy(family.resource)).hasSize(2);
    assertThat(errors()).isNotEmpty();

    edit(family.file, family.good.replace(key, emptied));
    assertApplied(family.resource, 0, Loss.MEANT);
  }

  @Test
  void aSharedCpuPoolIsKeptToo() {
    start("poolconfig-a.yaml", "pools: {shared: {cpus: '4'}}");

    edit("poolconfig-a.yaml", "pools: {shared: {cpus: '44'}}");

    assertThat(fixture.healthy("nokia.k8s.io/shared")).hasSize(1000);
    assertThat(fixture.pool("nokia.k8s.io/shared").grants())
        .singleElement()
        .asString()
        .contains("CPU 4,");
  }

  @Test
  void theOtherEditsInTheSameFileAreApplied() {
    start(
        "a.json",
        RdmaConfigs.file(
            rdma("a", 2, "ens24np0"), rdma("b", 5, "ens25np0"), rdma("c", 1, "ens25np0")));

    edit("a.json", RdmaConfigs.file(rdma("a", 9, "ens42np0"), rdma("b", 3, "ens25np0")));

    assertKeptAcrossRestarts("rdma/a", "ens42np0");
    assertThat(fixture.resources()).containsExactly("rdma/a", "rdma/b");
    assertThat(fixture.healthy("rdma/b")).hasSize(3);
  }

  @Test
  void removingThePoolEndsTheRejection() {
    start("a.json", Family.RDMA.good);
    edit("a.json", Family.RDMA.typo);

    edit("a.json", RdmaConfigs.file());

    assertThat(fixture.resources()).isEmpty();
    assertThat(errors()).isEmpty();
  }

  @Test
  void aBroadPoolDoesNotGetTheDevicesOfOneWithATypo() {
    String withRest =
        Family.SRIOV.good.replace(
            "}}]", "}}, {\"resourceName\": \"rest\", \"selectors\": {\"pfNames\": [\"ens1f0\"]}}]");
    start("a.json", withRest);

    edit("a.json", withRest.replace("1889", "1888"));

    assertKeptAcrossRestarts("intel.com/a", "1888");
    assertThat(fixture.healthy("intel.com/rest")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"left, 0-3", "added, 2-3"})
  void aPoolThatStillSelectsItsVfsKeepsThemFromAnEarlierOne(String taker, String vfs) {
    Map<String, String> pools = new TreeMap<>(Map.of("left", "0-1", "right", "2-3"));
    start("a.json", SriovConfigs.file(pools));
    pools.put(taker, vfs);

    edit("a.json", SriovConfigs.file(pools));

    assertKeptAcrossRestarts("intel.com/right", "intel.com/" + taker + " would take them all");
    assertThat(fixture.healthy("intel.com/left")).hasSize(2);
    fixture.inventory.config().confirmLoss("intel.com/right");
    fixture.settle();
    fixture.settle();
    assertApplied("intel.com/right", 0, Loss.MEANT);
    assertThat(fixture.healthy("intel.com/" + taker)).contains("0000:d8:01.3");
  }

  @Test
  void aLabelGivesAPoolsVfsToAFileForThatLabel() {
    String labelled = SriovConfigs.file(Map.of("left", "0-1"));
    fixture.write("a.json", "{\"nodeSelector\": {\"role\": \"gpu\"}, " + labelled.substring(1));
    start("b.json", SriovConfigs.file(Map.of("right", "0-1")));
    label("storage");

    label("gpu");
    fixture.settle();

    assertApplied("intel.com/right", 0, Loss.MEANT);
    assertThat(fixture.healthy("intel.com/left")).hasSize(2);
  }

  @Test
  void anEditDoesNotExcuseTheVanishedVfsOfABroadPool() {
    start("a.json", SriovConfigs.file(Map.of("left", "0", "right", "0-1")));
    fixture.host.function("0000:d8:01.1").unplug();

    edit("a.json", SriovConfigs.file(Map.of("left", "0,9", "right", "0-1")));

    assertApplied("intel.com/right", 0, Loss.NONE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          GENERIC        | "domain"    | "domian"
          GENERIC        | "count"     | "cuont"
          EXCLUSIVE_CPUS | "exclusive" | "exlcusive"
          """)
  void aMisspeltKeyNeitherRenamesNorShrinksAPool(Family family, String key, String misspelt) {
    start(family.file, family.good);

    edit(family.file, family.good.replace(key, misspelt));

    assertKeptAcrossRestarts(family.resource, "its new key " + misspelt);
  }

  @Test
  void anUnknownKeyThatWasAlwaysThereHoldsNothingBack() {
    String commented = Family.RDMA.good.replace("{\"configList", "{\"comment\": 1, \"configList");
    start("a.json", commented);

    edit("a.json", commented.replace(": 2", ": 1"));

    assertApplied("rdma/a", 1, Loss.NONE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {pools: {exclusive-q: {cpus: '6'}}}                         | is for the same nodes as
          {pools: {exclusive: {cpus: '6'}}}                           | is for the same nodes as
          {nodeSelector: {role: gpu}, pools: {shared: {cpus: '6'}}}   | every CPU-pool file needs
          """)
  void aSecondCpuFileDoesNotDisplaceTheOneThatServes(String second, String error) {
    start("poolconfig-a.yaml", Family.EXCLUSIVE_CPUS.good);
    label("storage");

    edit("poolconfig-a-new.yaml", second);

    for (int run = 0; run < 2; run++) {
      assertThat(fixture.resources()).containsExactly("nokia.k8s.io/exclusive");
      assertThat(fixture.healthy("nokia.k8s.io/exclusive")).containsExactly("4", "5");
      assertThat(errors()).singleElement().asString().contains(error);
      assertThat(fixture.snapshot.general()).noneMatch(Problem::isError);
      fixture.start();
    }
  }

  @Test
  void aSecondCpuFileThatSortsLaterIsRejectedToo() {
    start("poolconfig-a.yaml", Family.EXCLUSIVE_CPUS.good);

    edit("poolconfig-a2.yaml", "pools: {exclusive: {cpus: '6'}}");

    assertThat(fixture.healthy("nokia.k8s.io/exclusive")).containsExactly("4", "5");
    assertThat(errors())
        .singleElement()
        .asString()
        .startsWith("poolconfig-a2.yaml: is for the same");
  }

  @Test
  void aPoolWhoseVfsAllMoveToAnotherIsEmptied() {
    start("a.json", SriovConfigs.file(Map.of("left", "0", "right", "1")));

    edit("a.json", SriovConfigs.file(Map.of("left", "9", "right", "0-1")));
    fixture.settle();

    assertApplied("intel.com/left", 0, Loss.MEANT);
    assertThat(fixture.healthy("intel.com/right")).hasSize(2);
  }

  @Test
  void aMoveCountsOnlyTheVfsThatAreThereAlsoAfterARestart() {
    start("a.json", SriovConfigs.file(Map.of("left", "0,2,3", "right", "1")));
    fixture.host.function("0000:d8:01.0").unplug();

    edit("a.json", SriovConfigs.file(Map.of("left", "0", "right", "1-3")));
    fixture.start();

    assertApplied("intel.com/left", 0, Loss.MEANT);
    assertThat(fixture.pool("intel.com/left").origin().moved()).isEqualTo(2);
  }

  @Test
  void aPoolWhoseAdapterMovesToAnotherIsEmptied() {
    start("a.json", RdmaConfigs.file(rdma("a", 2, "ens24np0")));

    edit("a.json", RdmaConfigs.file(rdma("a", 2, "absent0"), rdma("b", 2, "ens24np0")));

    assertApplied("rdma/a", 0, Loss.MEANT);
    assertThat(fixture.pool("rdma/a").origin().moved()).isEqualTo(1);
  }

  @Test
  void aNewBroadPoolDoesNotConfirmATypoInTheSameEdit() {
    start("a.json", RdmaConfigs.file(rdma("a", 2, "ens24np0")));

    edit(
        "a.json",
        RdmaConfigs.file(
            rdma("a", 2, "ens24np9"), RdmaConfigs.pool("c", 2, "ens24np0", "ens25np0")));

    assertKeptAcrossRestarts("rdma/a", "ens24np9");
    assertThat(fixture.healthy("rdma/c")).hasSize(2);
  }

  @Test
  void aLaterPoolOnTheSameAdapterDoesNotConfirmATypo() {
    start("a.json", Family.RDMA.good);
    edit("a.json", Family.RDMA.typo);

    edit("b.json", Family.RDMA.good.replace("\"a\"", "\"b\""));

    assertKeptAcrossRestarts("rdma/a", "102b");
    assertThat(fixture.healthy("rdma/b")).hasSize(2);
  }

  @Test
  void anEditWhileTheHardwareIsAwayIsJudgedWhenItReturns() {
    start("a.yaml", Family.GENERIC.good);
    fixture.host.remove("/dev/tty0");

    start("a.yaml", Family.GENERIC.typo);
    assertApplied("x.io/aa", 0, Loss.NONE);
    fixture.start();
    fixture.host.node("/dev/tty0");
    fixture.settle();

    assertKeptAcrossRestarts("x.io/aa", "tty9");
  }

  @Test
  void aVersionThatNeverHadDevicesIsNotBroughtBack() {
    start("a.yaml", Family.GENERIC.typo);
    edit("a.yaml", Family.GENERIC.typo.replace("tty9", "tty8"));

    fixture.host.node("/dev/tty9");
    fixture.settle();

    assertApplied("x.io/aa", 0, Loss.NONE);
  }

  @Test
  void linkHealthThatFindsTheLinkDownIsApplied() {
    fixture.host.function("0000:3b:00.0").carrier("ens24np0", false);
    start("a.json", RdmaConfigs.file(rdma("a", 2, "ens24np0")));

    edit(
        "a.json",
        RdmaConfigs.file(RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "ens24np0"))));

    assertApplied("rdma/a", 0, Loss.NONE);
  }

  @Test
  void aSecondFileWithALikeNameTakesNothingAlsoAfterARestart() {
    fixture.nodeName = Optional.of("gpu-node-7");
    start("gpu-nodes2.json", Family.RDMA.good);

    edit("gpu-nodes.json", RdmaConfigs.file(rdma("a", 1, "ens24np0")));

    for (int run = 0; run < 2; run++) {
      assertThat(fixture.healthy("rdma/a")).hasSize(2);
      assertThat(errors()).singleElement().asString().contains("also defined at gpu-nodes2.json");
      fixture.start();
    }
  }

  /** Every later release must open this as it is. */
  @Test
  void opensTheFileOfFormatVersionOne() throws IOException {
    Files.copy(
        Samples.path("state-v1/last-good.json"),
        Files.createDirectories(fixture.stateDir).resolve("last-good.json"));

    start("a.json", RdmaConfigs.file(rdma("a", 2, "absent0"), rdma("b", 1, "absent0")));

    assertKeptAcrossRestarts("rdma/a", "absent0");
    assertThat(fixture.snapshot.published().getLast().loss()).isEqualTo(Loss.MEANT);
  }

  private void assertKeptAcrossRestarts(String resource, String... words) {
    for (int run = 0; run < 3; run++) {
      assertThat(fixture.healthy(resource)).hasSize(2);
      assertThat(loss(resource)).isEqualTo(Loss.REFUSED);
      assertThat(errors())
          .anySatisfy(error ->
              assertThat(error)
                  .contains(words)
                  .contains("remove the pool", resource + "=0", "forget " + resource));
      assertThat(fixture.snapshot.files())
          .anyMatch(file -> file.lastGood() && file.resources().toString().contains(resource));
      assertThat(fixture.snapshot.isUsable()).isTrue();
      fixture.start();
      fixture.pass(Duration.ofSeconds(3));
    }
  }

  private void assertApplied(String resource, int count, Loss loss) {
    assertThat(fixture.healthy(resource)).hasSize(count);
    assertThat(loss(resource)).isEqualTo(loss);
    assertThat(errors()).isEmpty();
  }

  private Loss loss(String resource) {
    return fixture.snapshot.published().get(fixture.resources().indexOf(resource)).loss();
  }

  private List<String> errors() {
    return fixture.snapshot.problems().stream()
        .filter(Problem::isError)
        .map(Problem::message)
        .toList();
  }

  private void start(String file, String text) {
    fixture.write(file, text);
    fixture.start();
  }

  private void edit(String file, String text) {
    fixture.write(file, text);
    fixture.settle();
  }

  private void delete(String file) {
    Trees.delete(fixture.configDir.resolve(file));
    fixture.settle();
  }

  private void label(String role) {
    fixture.inventory.config().setLabels(Map.of("role", role));
    fixture.settle();
  }

  private static Object rdma(String name, int count, String interfaceName) {
    return RdmaConfigs.pool(name, count, interfaceName);
  }
}
