package dev.holdfast.plugin.discovery;

import static dev.holdfast.testkit.RdmaConfigs.file;
import static dev.holdfast.testkit.RdmaConfigs.fileFor;
import static dev.holdfast.testkit.RdmaConfigs.pool;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.InventoryFixture;
import dev.holdfast.plugin.Ran;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.testkit.SriovConfigs;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which files a node serves, by its labels and its name. */
class NodePoolsTest {
  private static final Map<String, String> CANARY = Map.of("canary", "true");
  private static final String HCA = "rdma/hca";

  @TempDir Path root;
  private InventoryFixture node;

  @BeforeEach
  void create() {
    node = new InventoryFixture(root);
  }

  @AfterEach
  void close() {
    node.close();
  }

  private static Object hca(int count) {
    return pool("hca", count, "ens24np0");
  }

  private void label(Map<String, String> labels) {
    node.inventory.config().setLabels(labels);
    node.settle();
  }

  private void startWith(Map<String, String> labels) {
    node.start();
    label(labels);
  }

  private Map<String, Integer> counts() {
    return node.snapshot.pools().stream()
        .collect(
            Collectors.toMap(
                pool -> pool.name().toString(), pool -> pool.devices().healthyCount()));
  }

  /**
   * The invariant: each resource has the count of the matching file with the most labels, whatever
   * the node served before, and there is an error exactly if two such files tie.
   */
  @Test
  void theMatchingFileWithTheMostLabelsServes() {
    node.start();
    Map<String, Map<String, String>> selectors = new TreeMap<>();
    Map<String, String> resources = new TreeMap<>();
    Map<String, Integer> sizes = new TreeMap<>();
    Map<String, String> labels = Map.of();
    label(labels);
    Random random = new Random(13);
    int ties = 0;
    for (int step = 1; step <= 300; step++) {
      String name = random.nextInt(5) + ".json";
      switch (random.nextInt(5)) {
        case 0, 1 -> {
          selectors.put(name, randomLabels(random, 3));
          resources.put(name, "p" + random.nextInt(2));
          sizes.put(name, step);
          node.write(
              name, fileFor(selectors.get(name), pool(resources.get(name), step, "ens24np0")));
        }
        case 2 -> node.start();
        default -> labels = randomLabels(random, 8);
      }
      label(labels);
      // An edited nodeSelector takes a pool off the node only once that is confirmed.
      node.inventory.config().confirmLoss("");
      node.scan();

      Map<String, List<String>> winners = new TreeMap<>();
      for (String file : selectors.keySet()) {
        if (labels.entrySet().containsAll(selectors.get(file).entrySet())) {
          winners.merge(
              "rdma/" + resources.get(file),
              List.of(file),
              (best, next) ->
                  switch (Integer.signum(
                      selectors.get(file).size() - selectors.get(best.getFirst()).size())) {
                    case 1 -> next;
                    case 0 -> Stream.concat(best.stream(), next.stream()).toList();
                    default -> best;
                  });
        }
      }
      String state = "step " + step + ": " + labels + " " + selectors + " " + resources;
      assertThat(counts().keySet()).as(state).isEqualTo(winners.keySet());
      winners.forEach((resource, files) ->
          assertThat(counts().get(resource))
              .as(state)
              .isIn(files.stream().map(sizes::get).toList()));
      int tied = winners.values().stream().mapToInt(files -> files.size() - 1).sum();
      assertThat(node.snapshot.problems()).as(state).filteredOn(Problem::isError).hasSize(tied);
      ties += tied;
    }
    assertThat(ties).isPositive();
  }

  private static Map<String, String> randomLabels(Random random, int tenths) {
    return Stream.of("a", "b", "c")
        .filter(_ -> random.nextInt(10) < tenths)
        .collect(Collectors.toMap(key -> key, _ -> random.nextInt(4) == 0 ? "y" : "x"));
  }

  @Test
  void aTieNamesBothFilesAndChangesNothing() {
    node.write("z.json", fileFor(CANARY, hca(5)));
    startWith(Map.of("canary", "true", "rack", "1"));
    node.write("a.json", fileFor(Map.of("rack", "1"), hca(7)));
    node.settle();
    assertThat(counts()).isEqualTo(Map.of(HCA, 5));
    assertThat(node.problems())
        .singleElement()
        .asString()
        .contains("a.json", "z.json", "more labels");
  }

  @Test
  void everyFamilyTakesASelector() {
    node.write(
        "sriov.json",
        "{\"nodeSelector\": {\"canary\": \"true\"}, "
            + SriovConfigs.file(Map.of("vf", "0")).substring(1));
    node.write(
        "generic.yaml",
        "{nodeSelector: {canary: true}, domain: a.io, devices: [{name: zero, groups: [{paths:"
            + " [{path: /dev/zero}]}]}]}");
    node.write(
        "generic.toml",
        """
        nodeSelector = {canary = "true"}
        domain = "a.io"
        devices = [{name = "zz", groups = [{paths = [{path = "/dev/zero"}]}]}]
        """);
    node.write("rdma.json", file(hca(3)));
    startWith(Map.of());
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));
    label(CANARY);
    assertThat(counts()).isEqualTo(Map.of(HCA, 3, "intel.com/vf", 1, "a.io/zero", 1, "a.io/zz", 1));
    assertThat(node.problems()).isEmpty();
  }

  @Test
  void withoutLabelsOnlyWhatNoSelectorCanChangeIsServed() {
    node.write("base.json", file(hca(3), pool("other", 2, "ens25np0")));
    node.write("canary.json", fileFor(CANARY, hca(5)));
    node.start();
    assertThat(counts()).isEqualTo(Map.of("rdma/other", 2));
    assertThat(node.snapshot.awaitsLabels()).isTrue();
    label(CANARY);
    node.start();
    assertThat(counts()).as("from the stored labels").isEqualTo(Map.of("rdma/other", 2, HCA, 5));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "\"rdmaHcaMax\":5|\"rdmaHcaMax\":\"many\"",
        "rdmaHcaMax|rdmaHcaMx",
        "nodeSelector|nodeSelectr",
        "configList|configLst"
      })
  void aTypoInTheCanaryFileConcernsOnlyCanaries(String right, String wrong) {
    node.write("base.json", file(hca(3)));
    startWith(Map.of("rack", "1"));
    node.write("canary.json", fileFor(CANARY, hca(5)).replace(right, wrong));
    node.settle();
    assertThat(node.problems()).isEmpty();
    assertThat(node.snapshot.files())
        .extracting(Snapshot.FileReport::name)
        .containsExactly("base.json");
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));

    label(CANARY);
    assertThat(node.problems()).isNotEmpty().allMatch(problem -> problem.startsWith("canary.json"));
  }

  @Test
  void aNewFileThatDoesNotParseIsReportedOnEveryNode() {
    node.write("base.json", file(hca(3)));
    startWith(Map.of("rack", "1"));
    node.write("canary.json", fileFor(CANARY, hca(5)).replace("5,", "5"));
    node.settle();
    assertThat(node.problems()).singleElement().asString().startsWith("canary.json:1:");
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));
  }

  @Test
  void aSecondFileWithANameLikeTheNodesLeavesTheFirstServing() {
    node.nodeName = Optional.of("gpu-node-7");
    node.write("gpu-nodes.json", file(hca(3)));
    node.start();
    node.write("gpu-nodes2.json", file(hca(5)));
    node.settle();
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));
    assertThat(node.problems()).singleElement().asString().startsWith("gpu-nodes2.json:1:");
  }

  @Test
  void aCanaryThatSelectsNothingHasTheErrorAndTheBaseFileStillServes() {
    node.write("base.json", file(hca(3)));
    node.write("canary.json", fileFor(CANARY, pool("hca", 5, "misspelt0")));
    startWith(Map.of());
    String base = node.snapshot.files().getFirst().sha256();
    label(CANARY);
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));
    assertThat(node.snapshot.files())
        .filteredOn(file -> !file.resources().isEmpty())
        .extracting(file -> file.name() + " " + file.sha256())
        .containsExactly("base.json " + base);
    assertThat(node.problems()).anyMatch(each -> each.matches("canary.json:.*would leave.*"));
  }

  @Test
  void aBrokenEditKeepsTheCanaryOnItsLastGoodVersionAndHash() throws NoSuchAlgorithmException {
    String good = fileFor(CANARY, hca(5));
    node.write("base.json", file(hca(3)));
    node.write("canary.json", good);
    startWith(CANARY);
    node.write("canary.json", "{");
    node.settle();
    assertThat(counts()).isEqualTo(Map.of(HCA, 5));
    assertThat(node.snapshot.files().getLast().sha256())
        .isEqualTo(
            HexFormat.of()
                .formatHex(MessageDigest.getInstance("SHA-256").digest(good.getBytes(UTF_8))));
    label(Map.of());
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));
    assertThat(node.problems()).isEmpty();
  }

  @Test
  void aCanaryTakesThePlaceOfThePoolThatItReplaces() {
    node.write("base.json", SriovConfigs.file(Map.of("a", "0", "rest", "0-3")));
    node.write(
        "canary.json",
        "{\"nodeSelector\": {\"canary\": \"true\"}, "
            + SriovConfigs.file(Map.of("a", "0-1")).substring(1));
    startWith(Map.of());
    assertThat(counts()).isEqualTo(Map.of("intel.com/a", 1, "intel.com/rest", 3));
    label(CANARY);
    assertThat(counts()).isEqualTo(Map.of("intel.com/a", 2, "intel.com/rest", 2));
    assertThat(node.pool("intel.com/rest").shortfall()).isEmpty();
  }

  @Test
  void aFileNamedAfterTheNodeIsTheOnlyOneOfItsFamily() {
    node.nodeName = Optional.of("n7");
    for (int other = 0; other < 300; other++) {
      node.write("n" + other, SriovConfigs.file(Map.of("of_" + other, "0")));
    }
    node.write("n8", "{\"resourceList\": 1}");
    node.write("rdma.json", file(hca(3)));
    node.start();
    assertThat(counts()).isEqualTo(Map.of(HCA, 3, "intel.com/of_7", 1));
    assertThat(node.problems()).isEmpty();

    node.write("n7", "");
    node.settle();
    node.start();
    assertThat(counts()).as("while it is broken").isEqualTo(Map.of(HCA, 3, "intel.com/of_7", 1));
    assertThat(node.problems()).singleElement().asString().startsWith("n7");
  }

  @Test
  void aNodeWhoseFileHasNeverParsedTakesNoOtherNodesFileAndKeepsWhatItServes() {
    node.nodeName = Optional.of("n7");
    node.write("rdma.json", file(hca(3)));
    node.start();
    node.write("n6", SriovConfigs.file(Map.of("of_6", "0")));
    node.write("n7", "{\"resourceList\": [");
    node.settle();
    assertThat(counts()).isEqualTo(Map.of(HCA, 3));
    node.start();
    assertThat(counts()).as("after a restart").isEqualTo(Map.of(HCA, 3));
    assertThat(node.problems()).singleElement().asString().startsWith("n7:1:");
  }

  @Test
  void aNodeMayLackTheFileThatIsNamedAfterIt() {
    node.write("n1", file(hca(3)));
    Function<Path, Ran> check =
        file ->
            Ran.with(
                Map.of(
                    "NODE_NAME",
                    file.getFileName().toString(),
                    "HOLDFAST_STATE_DIR",
                    node.stateDir.toString()),
                "check",
                "--host-root",
                node.host.root(),
                "--config-file=" + file);
    assertThat(check.apply(node.configDir.resolve("n1")).out()).contains("rdma/hca: 3 devices");
    assertThat(check.apply(node.configDir.resolve("n2")).out()).endsWith("0 resources, 0 errors\n");
    assertThat(check.apply(root.resolve("wrong/n2")).status()).isEqualTo(1);
  }

  @Test
  void checkInThePodKnowsTheLabels() {
    node.write("base.json", file(hca(3)));
    node.write("canary.json", fileFor(CANARY, hca(5)));
    node.write("rack.json", fileFor(Map.of("canary", "true", "rack", "1"), hca(7)));
    startWith(CANARY);
    Function<String, String> check =
        flag ->
            Ran.with(
                    Map.of("NODE_NAME", "n1", "HOLDFAST_STATE_DIR", node.stateDir.toString()),
                    "check",
                    "--host-root",
                    node.host.root(),
                    "--config",
                    node.configDir,
                    flag)
                .out();
    assertThat(check.apply("--strict"))
        .isEqualTo("rdma/hca: 5 devices (IDs 0 to 4), 1 adapter\n1 resource, 0 errors\n");
    assertThat(check.apply("--node-label=rack=1")).contains("7 devices");
    assertThat(check.apply("--node-name=n2")).contains("until the node's labels are known");
  }
}
