package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.e2e.lab.Churn;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.e2e.lab.ReleaseArchive;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Repeats;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A cluster of three real kubelets, with the chart from the release archive. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AcrossNodesTest extends LabTestBase {
  private static final String POOL = "rdma/a";

  private final List<Lab> nodes = new ArrayList<>();
  private ReleaseArchive archive;

  @Override
  Lab startLab() {
    return Lab.start(Lab.version());
  }

  @BeforeAll
  void installOnTwoNodes() {
    nodes.addAll(List.of(lab, lab.join(2)));
    archive = ReleaseArchive.unpack(lab);
    archive
        .helm()
        .install(
            "hf",
            Map.of(
                "base.json", RdmaConfigs.file(RdmaConfigs.pool("a", 50, "ens24np0")),
                "canary.json",
                    RdmaConfigs.fileFor(
                        Map.of("canary", "true"), RdmaConfigs.pool("a", 80, "ens25np0"))),
            "");
  }

  @AfterAll
  void stopTheWorkers() {
    nodes.stream().skip(1).forEach(Lab::close);
  }

  @Test
  @Order(1)
  void aNodeThatJoinsLateServesAndALabelMakesItTheOnlyCanary() {
    nodes.add(lab.join(3));
    assertEachServes();
    Kubelet late = new Kubelet(nodes.getLast());
    late.labelNode("canary", "true");
    late.awaitAllocatable(Map.of(POOL, 80));
    Wait.until(
        "kubectl holdfast to show the canary",
        Duration.ofSeconds(1),
        () -> {
          String out = archive.run("kubectl holdfast --timeout 30").out();
          return out.contains("3 nodes: 3 well")
              && out.contains("rdma/a: 180 on 3 nodes")
              && out.matches("(?s).*canary.json \\S+ on 1 node.*");
        });
    late.labelNode("canary", "no");
    assertEachServes();
  }

  static IntStream nodesAtOnce() {
    return IntStream.of(3, 1).limit(Repeats.of(1, 2));
  }

  @ParameterizedTest
  @MethodSource("nodesAtOnce")
  @Order(2)
  @Timeout(
      value = 35,
      unit = TimeUnit.MINUTES) // The matrix allows ten rollouts three minutes each.
  void anUpgradeEndsWithoutHelpAndFailsNoPod(int atOnce) {
    List<Churn> churns =
        nodes.stream().map(node -> new Churn(node, POOL, Duration.ofSeconds(2))).toList();
    try {
      for (int round = 0; round < Repeats.of(1, 10); round++) {
        String values = "upgrade.atOnce=" + atOnce + ",podAnnotations.round=r" + atOnce + round;
        boolean delayed = atOnce == 3 && round % 2 == 0;
        Instant start = Instant.now();
        if (delayed) {
          // The last node's minute begins when this test lets it go.
          CompletableFuture<Instant> released = delayTheLastNode();
          archive.helm().upgrade("hf", "--wait --timeout 2m --set " + values);
          assertThat(Instant.now()).isBefore(released.join().plusSeconds(60));
        } else {
          archive.helm().upgrade("hf", "--wait --timeout " + 3 / atOnce + "m --set " + values);
        }
        Wait.until("the old pods to go", () -> holdfast.pods().size() == 3);
        System.out.println(
            "With atOnce "
                + atOnce
                + ", a rollout took "
                + Duration.between(start, Instant.now()).toSeconds()
                + " s");
      }
      churns.forEach(Churn::awaitNewPod);
    } finally {
      churns.forEach(Churn::close);
    }
    assertThat(churns).flatExtracting(Churn::failures).isEmpty();
    assertThat(lab.kubectl("get events -A --field-selector type=Warning,source=holdfast -o name"))
        .isEmpty();
    assertThat(lab.kubectl("get events -n kube-system --field-selector type=Warning --no-headers"))
        .isEmpty();
  }

  /** ChartReleasesTest makes the second mistake on one node. */
  static Stream<String> mistakes() {
    return Stream.of("image.tag=none", "kubelet.devicePluginsDir=/var/lib/kubelet/device-plugin")
        .limit(Repeats.of(1, 2));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  @Order(3)
  void eachNodeKeepsItsPodThroughABrokenUpgrade(String mistake) {
    List<String> old = names();
    archive.helm().upgrade("hf", "--set upgrade.atOnce=3," + mistake);
    Wait.until("the new pods", () -> names().size() == 6);
    Wait.holds(
        "the old pods are kept",
        Duration.ofSeconds(25),
        () ->
            holdfast.pods().stream()
                .filter(AcrossNodesTest::isUndisturbed)
                .map(AcrossNodesTest::name)
                .toList()
                .containsAll(old));
    assertEachServes();
    archive.helm().run("rollback hf");
    Wait.until("the new pods to go", () -> names().equals(old));
  }

  /** Its pod then turns Ready while the controller's one timer runs for the other two. */
  private CompletableFuture<Instant> delayTheLastNode() {
    Lab last = nodes.getLast();
    last.exec("sh", "-c", "kill -STOP $(cat pid/containerd)");
    return CompletableFuture.supplyAsync(() -> {
      try {
        Wait.until("two new pods", () -> ready() == 5);
        Wait.holds("the third to wait", Duration.ofSeconds(5), () -> ready() <= 5);
        return Instant.now();
      } finally {
        last.exec("sh", "-c", "kill -CONT $(cat pid/containerd)");
      }
    });
  }

  private long ready() {
    return holdfast.pods().stream().filter(Holdfast::isReady).count();
  }

  private void assertEachServes() {
    for (Lab node : nodes) {
      new Kubelet(node).awaitAllocatable(Map.of(POOL, 50));
      new Pods(node).proveStarts(Map.of(POOL, 1));
    }
  }

  private List<String> names() {
    return holdfast.pods().stream().map(AcrossNodesTest::name).sorted().toList();
  }

  private static String name(JsonValue pod) {
    return pod.get("metadata", "name").text();
  }

  private static boolean isUndisturbed(JsonValue pod) {
    return !pod.get("metadata", "deletionTimestamp").isPresent()
        && pod.get("status", "containerStatuses").items().stream()
            .allMatch(each -> each.get("restartCount").number() == 0);
  }
}
