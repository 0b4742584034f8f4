package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Json;
import dev.holdfast.testkit.FakeDraDriver;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A DRA driver's pod, whose slices this test publishes in the driver's place. */
class GuardDraTest extends GuardTestBase {
  private static final String DRIVER = "gpu.vendor.example";
  private static final String GUARDED = "dra:" + DRIVER;
  private static final String API = "/apis/resource.k8s.io/v1/";

  @BeforeAll
  void deploy() {
    vendor.deploy("driver", "dra", DRIVER);
    lab.apply(Json.compact(FakeDraDriver.deviceClass(DRIVER, "")));
    awaitDriver();
    publish();
    install(
        Map.of(),
        "--set mode=watchdog-only,watchdog.nodeGrace=15s,watchdog.draGrace=40s,watchdog.expect={"
            + GUARDED
            + "=2}"
            + deletePod(0, GUARDED, "driver"));
    // Until then the watchdog takes missing slices for a driver that is still starting.
    Wait.until(
        "the watchdog to see the slices",
        () -> holdfast.page("/metrics").contains(GUARDED + "\",view=\"node\"} 2\n"));
  }

  @Test
  void slicesThatStayAwayAfterAKubeletRestartHaveThePodReplaced() {
    String pod = vendor.podUid("driver");
    restartKubelet();
    events.awaitWith("ResourceLost", GUARDED, "no ResourceSlice");
    assertReplaced(pod);
  }

  @Test
  void aDriverThatGoesWhileItsSlicesStayHasItsPodReplaced() {
    String pod = vendor.podUid("driver");
    Trees.delete(socket());
    events.awaitWith("PluginDown", GUARDED, "does not answer", "Node 2");
    assertReplaced(pod);
  }

  @Test
  void anOrdinaryKubeletRestartRaisesNothing() {
    restartKubelet();
    Wait.holds("no event", Duration.ofSeconds(18), () -> events.all().isEmpty());
    publish();
    assertAClaimIsPrepared();
    holdfast.awaitEventsSent();
    assertThat(events.all()).isEmpty();
  }

  private void restartKubelet() {
    kubelet.restart(true);
    Wait.until(
        "the kubelet to delete the slices", () -> lab.api().list(API + "resourceslices").isEmpty());
  }

  private void assertReplaced(String pod) {
    events.awaitWith("PluginRestarted", GUARDED, "was deleted");
    Wait.until("a new pod", () -> !vendor.podUid("driver").equals(pod));
    awaitDriver();
    publish();
    events.awaitWith("ResourceRestored", GUARDED);
    assertAClaimIsPrepared();
  }

  private void assertAClaimIsPrepared() {
    lab.apply(
        """
        apiVersion: resource.k8s.io/v1
        kind: ResourceClaim
        metadata: {name: claim}
        spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: DRIVER}}]}}
        ---
        apiVersion: v1
        kind: Pod
        metadata: {name: user}
        spec:
          hostNetwork: true
          terminationGracePeriodSeconds: 1
          resourceClaims: [{name: gpu, resourceClaimName: claim}]
          containers: [{name: main, image: "localhost/busybox:lab", resources: {claims: [{name: gpu}]}}]
        """
            .replace("DRIVER", DRIVER));
    pods.awaitRunning("user");
    String claim = API + "namespaces/default/resourceclaims/claim";
    String uid = lab.api().get(claim).get("metadata", "uid").text();
    assertThat(vendor.log("driver")).contains("NodePrepareResources " + uid);
    pods.deleteAll();
    // The lab runs no controller that would free the claim.
    lab.api().send("PATCH", claim, "{\"metadata\": {\"finalizers\": null}}");
    lab.api().send("DELETE", claim, "");
  }

  private void awaitDriver() {
    Wait.until("the driver to listen", () -> SocketState.of(socket()) == SocketState.LISTENING);
  }

  private Path socket() {
    return lab.outside(lab.kubeletRoot() + "/plugins_registry/" + DRIVER + "-reg.sock");
  }

  private void publish() {
    lab.apply(Json.compact(FakeDraDriver.slice("gpu", DRIVER, 1, 1, 2)));
  }
}
