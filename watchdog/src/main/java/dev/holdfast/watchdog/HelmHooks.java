package dev.holdfast.watchdog;

import dev.holdfast.common.process.Environment;
import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.kube.DaemonSetCheck;
import dev.holdfast.watchdog.kube.DaemonSetRemoval;
import dev.holdfast.watchdog.kube.KubeApi;
import dev.holdfast.watchdog.observe.NodeView;
import java.io.IOException;
import java.io.PrintStream;

/** The commands that the chart's hooks run on its DaemonSet. Each returns whether it succeeded. */
record HelmHooks(
    String namespace, String name, Environment environment, PrintStream out, PrintStream err) {
  boolean remove() throws InterruptedException {
    try {
      if (!DaemonSetRemoval.run(api(), namespace, name)) {
        err.println(
            "holdfast-watchdog: some pods have not stopped; their Nodes may keep the condition "
                + NodeView.CONDITION);
      }
      return true;
    } catch (IOException e) {
      return fail("remove", e);
    }
  }

  boolean verify() throws InterruptedException {
    try {
      DaemonSetCheck.Result result = new DaemonSetCheck(api(), namespace, name).run();
      result.problems().forEach(problem -> out.println(Text.oneLine(problem)));
      out.println(
          "Asked "
              + Text.count(result.pods(), "pod")
              + ", and found "
              + Text.count(result.problems().size(), "problem")
              + ".");
      return result.problems().isEmpty();
    } catch (IOException e) {
      return fail("verify", e);
    }
  }

  private KubeApi api() throws IOException {
    return new KubeApi(
        Settings.api(environment)
            .orElseThrow(() -> new IOException("KUBERNETES_SERVICE_HOST is not set")),
        KubeApi.Timeouts.DEFAULT);
  }

  private boolean fail(String verb, IOException e) {
    err.println(
        "holdfast-watchdog: cannot " + verb + " " + namespace + "/" + name + ": " + Text.cause(e));
    return false;
  }
}
