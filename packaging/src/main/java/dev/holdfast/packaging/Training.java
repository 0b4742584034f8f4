package dev.holdfast.packaging;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.Http;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.OtherPlugin;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Makes the AOT caches, by running both programs from target/dist through what they must do fast:
 * start, register again, allocate and report. Called by scripts/build.
 */
public final class Training {
  private static final String RESOURCE = "rdma/a";
  private static final Map<String, String> CONFIG =
      Map.of(
          "rdma.json",
          """
          {"configList": [{"resourceName": "a", "rdmaHcaMax": 100, "selectors": {"vendors": ["15b3"], "ifNames": ["ens24np0"]}}]}\
          """);

  private Training() {}

  public static void main(String[] arguments) throws Exception {
    Path dist = Path.of(arguments[0]);
    // The watchdog's cache is a layer on the plugin's, so it takes a second run.
    train(dist, "plugin", "-XX:AOTCacheOutput=", "plugin.aot");
    // A layer works only where its base has the same path as here, unless that is the default
    // archive.
    Path asDefault = dist.resolve("runtime/lib/server/classes.jsa");
    Files.createLink(asDefault, dist.resolve("cache/plugin.aot"));
    try {
      train(dist, "watchdog", "-XX:ArchiveClassesAtExit=", "watchdog.jsa");
    } finally {
      Files.delete(asDefault);
    }
  }

  private static void train(Path dist, String trained, String flag, String cache) throws Exception {
    Path node = Files.createTempDirectory("holdfast-training");
    List<Process> started = new ArrayList<>();
    try (FakeKubelet kubelet = new FakeKubelet(node);
        FakeApiServer api = new FakeApiServer(node.resolve("account"))) {
      Map<String, String> variables = new HashMap<>(api.variables());
      variables.putAll(NodeVariables.of(node, kubelet));
      int port = Http.freePort();
      variables.put("WATCHDOG_HTTP_PORT", Integer.toString(port));
      FakeHost.standard(node.resolve("host"), 4);
      for (Map.Entry<String, String> file : CONFIG.entrySet()) {
        AtomicFiles.replace(
            node.resolve("config").resolve(file.getKey()), file.getValue(), "rw-r--r--", false);
      }
      api.setAllocatable(RESOURCE, "1k");
      kubelet.start();
      for (String program : List.of("plugin", "watchdog")) {
        ProcessBuilder builder =
            new ProcessBuilder(dist.resolve("bin/holdfast-" + program).toString())
                .redirectErrorStream(true)
                .redirectOutput(dist.resolveSibling("training-" + program + ".log").toFile());
        builder.environment().putAll(variables);
        if (program.equals(trained)) {
          builder.environment().put("HOLDFAST_JAVA_OPTS", "-Xmx256m " + flag + node.resolve(cache));
        }
        started.add(builder.start());
      }
      Wait.until(
          "the watchdog to be ready",
          () ->
              !started.stream().allMatch(Process::isAlive)
                  || Http.get(port, "/readyz").contains("ok"));
      if (!started.stream().allMatch(Process::isAlive)) {
        throw new IOException("a program has ended; see training-*.log in " + dist.getParent());
      }
      exercise(kubelet, api, port);
      // A cache is written as its process ends.
      started.reversed().forEach(Process::destroy);
      for (Process process : started) {
        process.waitFor();
      }
      Files.move(node.resolve(cache), dist.resolve("cache").resolve(cache));
    } finally {
      started.forEach(Process::destroyForcibly);
      Trees.delete(node);
    }
  }

  private static void exercise(FakeKubelet kubelet, FakeApiServer api, int port)
      throws IOException {
    Wait.until("the plugin to serve", () -> kubelet.serves(RESOURCE, 100));
    var _ = kubelet.allocate(RESOURCE, "0");
    kubelet.stop();
    Wait.until(
        "a spare server",
        () -> Files.exists(kubelet.pluginDir().resolve(SocketNames.SPARE_DIRECTORY)));
    kubelet.start();
    Wait.until(
        "the kubelet's restart to be reported",
        () -> kubelet.serves(RESOURCE, 100) && api.reasons().contains("Reregistered"));
    int lists = kubelet.lists(RESOURCE);
    kubelet.cutStream(RESOURCE);
    Wait.until("a new stream", () -> kubelet.lists(RESOURCE) > lists);
    OtherPlugin.serving(kubelet.pluginDir().resolve("other.sock"), RESOURCE, 1).close();
    Wait.until("the stream's end to be repaired", () -> kubelet.serves(RESOURCE, 100));
    api.setAllocatable(RESOURCE, "100");
    Wait.until(
        "metrics",
        () ->
            Http.get(port, "/metrics").contains("view=\"node\"} 100\n")
                && Http.get(port, "/healthz").contains("ok"));
  }
}
