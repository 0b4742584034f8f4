package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.PlainPluginPod;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Samples;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** A test class with one Helm release that guards other vendors' plugins. */
abstract class GuardTestBase extends LabTestBase {
  PlainPluginPod vendor;
  private Helm helm;

  @BeforeAll
  void prepare() {
    vendor = new PlainPluginPod(lab);
    helm = Helm.withChartOf(lab, Samples.root());
  }

  @AfterAll
  void uninstall() {
    helm.run("uninstall guard");
  }

  @BeforeEach
  void startWithNoAlarmAndNoEvent() {
    awaitNoAlert();
    holdfast.awaitEventsSent();
    events.clear();
  }

  void install(Map<String, String> files, String words) {
    helm.install("guard", files, "--set kubelet.rootDir=" + lab.kubeletRoot() + " " + words);
    holdfast.awaitRollout();
  }

  /** The value that lets the watchdog delete the pod with the label {@code app=name}. */
  static String deletePod(int index, String resource, String name) {
    return " --set watchdog.deletePods[N].resource=%s,watchdog.deletePods[N].namespace=%s,watchdog.deletePods[N].selector=app=%s"
        .replace("N", Integer.toString(index))
        .formatted(resource, PlainPluginPod.NAMESPACE, name);
  }

  /** The full count, and a new container that was given one of the plugin's devices. */
  void assertServed(String resource, int count) {
    kubelet.awaitCounts(Map.of(resource, count));
    String pod = pods.run(Map.of(resource, 1));
    assertThat(pods.variable(pod, "OTHER_PLUGIN_IDS")).isIn(OtherPlugin.numbered(count));
    pods.delete(pod);
  }
}
