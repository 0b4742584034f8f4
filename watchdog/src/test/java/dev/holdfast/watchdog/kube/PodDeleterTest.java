package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.watchdog.alarm.PodSelector;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class PodDeleterTest extends ApiServerFixture {
  @Test
  void aSelectorThatMatchesTwoPodsDeletesNeither() throws IOException {
    PodDeleter deleter = new PodDeleter(api, FakeApiServer.NODE);
    PodSelector target = new PodSelector("gpu", "app=x");
    server.addPod("one");
    assertThat(deleter.find(target)).isEqualTo(new PodDeleter.Pod("gpu", "one", "uid-one"));
    assertThat(server.requests().getLast())
        .contains("/namespaces/gpu/pods", "spec.nodeName=node-1", "labelSelector=app=x");
    server.addPod("two");
    assertThatThrownBy(() -> deleter.find(target))
        .hasMessageContaining("2 pods on this node match");
  }
}
