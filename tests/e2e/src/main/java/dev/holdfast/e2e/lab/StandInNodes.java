package dev.holdfast.e2e.lab;

import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Nodes and Holdfast pods that exist only in the API server. Each pod's address is that of a web
 * server on the lab node, which gives a fixed page.
 */
public final class StandInNodes implements AutoCloseable {
  private static final String PODS = "/api/v1/namespaces/kube-public/pods";
  private static final String LAB_ADDRESS = "192.0.2.129";

  private final Lab lab;
  private final List<ProcessHandle> servers = new ArrayList<>();
  private int lastPort = 19_000;
  private int pods;

  public StandInNodes(Lab lab) {
    this.lab = lab;
  }

  /** Returns the port of a server that has this one page, such as "status". */
  public int serve(String page, String text) {
    int port = ++lastPort;
    Path directory = lab.scratch().resolve("stand-in-" + System.nanoTime());
    Unchecked.run(() -> Files.writeString(Files.createDirectory(directory).resolve(page), text));
    Process server =
        lab.background(
            directory.resolve("log"),
            "busybox",
            "httpd",
            "-f",
            "-p",
            Integer.toString(port),
            "-h",
            directory.toString());
    Wait.until(
        "the stand-in", () -> lab.fetch(LAB_ADDRESS + ":" + port + "/" + page).status() == 0);
    servers.add(server.toHandle());
    server.descendants().forEach(servers::add);
    return port;
  }

  /** Returns the port of a server that takes connections and never answers. */
  public int frozen() {
    int before = servers.size();
    int port = serve("status", "");
    servers.stream()
        .skip(before)
        .filter(process -> process.children().findAny().isEmpty())
        .forEach(new Faults(lab)::freeze);
    return port;
  }

  /** Adds a Node, with a Ready pod for each port. */
  public void add(String node, int... ports) {
    lab.api()
        .send(
            "POST",
            "/api/v1/nodes",
            """
            {"metadata": {"name": "%s", "labels": {"stand-in": "true"}}, "spec": {"unschedulable": true},
             "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
            """
                .formatted(node));
    for (int port : ports) {
      String pod = "stand-in-" + ++pods;
      lab.api()
          .send(
              "POST",
              PODS,
              """
              {"metadata": {"name": "%s", "labels": {"app.kubernetes.io/name": "holdfast", "app.kubernetes.io/instance": "stand-in"}},
               "spec": {"nodeName": "%s", "terminationGracePeriodSeconds": 0, "tolerations": [{"operator": "Exists"}],
                 "containers": [{"name": "watchdog", "image": "none", "ports": [{"name": "http", "containerPort": %d}]}]}}
              """
                  .formatted(pod, node, port));
      lab.api()
          .send(
              "PATCH",
              PODS + "/" + pod + "/status",
              """
              {"status": {"phase": "Running", "podIP": "%1$s", "podIPs": [{"ip": "%1$s"}], "conditions": [{"type": "Ready", "status": "True"}]}}
              """
                  .formatted(LAB_ADDRESS));
    }
  }

  /** Adds a Node whose pod's init container cannot get its image. */
  public void addWithoutImage(String node) {
    add(node, 1);
    lab.api()
        .send(
            "PATCH",
            PODS + "/stand-in-" + pods + "/status",
            """
            {"status": {"phase": "Pending",
              "initContainerStatuses": [{"name": "init", "state": {"waiting": {"reason": "ImagePullBackOff"}}}],
              "containerStatuses": [{"name": "watchdog", "state": {"waiting": {"reason": "PodInitializing"}}},
                {"name": "plugin", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]}}
            """);
  }

  @Override
  public void close() {
    lab.api().send("DELETE", PODS, "");
    lab.api().send("DELETE", "/api/v1/nodes?labelSelector=stand-in", "");
    servers.forEach(ProcessHandle::destroyForcibly);
  }
}
