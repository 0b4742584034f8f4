package dev.holdfast.e2e.lab;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.text.Json;
import dev.holdfast.testkit.PlainPlugin;
import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Shell;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;

/**
 * {@link PlainPlugin} as a DaemonSet in the namespace "vendor", on the runtime of Holdfast's image.
 */
public record PlainPluginPod(Lab lab) {
  public static final String NAMESPACE = "vendor";

  /** Its pods have the label {@code app=name}. */
  public void deploy(String name, String... arguments) {
    boolean inRegistry = List.of("registry", "dra").contains(arguments[0]);
    String directory =
        inRegistry ? lab.kubeletRoot() + "/plugins_registry" : Lab.DEFAULT_ROOT + "/device-plugins";
    Unchecked.run(() ->
        Files.copy(
            Samples.root()
                .resolve("tests/testkit/target/holdfast-testkit-" + Launch.version() + ".jar"),
            Files.createDirectories(kit()).resolve("kit.jar"),
            StandardCopyOption.REPLACE_EXISTING));
    Shell.must("cp", "-Ru", Samples.root().resolve("target/jars").toString(), kit().toString());
    List<String> command =
        new ArrayList<>(
            List.of(
                "/opt/holdfast/runtime/bin/java",
                "-XX:+UseSerialGC",
                "-Djava.library.path=/opt/holdfast/lib/native",
                "-cp",
                "/kit/kit.jar:/kit/jars/plugin.jar",
                PlainPlugin.class.getName(),
                directory));
    command.addAll(List.of(arguments));
    lab.apply(
        """
        apiVersion: v1
        kind: Namespace
        metadata: {name: NAMESPACE}
        ---
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {name: NAME, namespace: NAMESPACE}
        spec:
          selector: {matchLabels: {app: NAME}}
          template:
            metadata: {labels: {app: NAME}}
            spec:
              terminationGracePeriodSeconds: 1
              containers:
                - name: main
                  image: localhost/holdfast:VERSION
                  command: COMMAND
                  volumeMounts: [{name: kit, mountPath: /kit}, {name: plugins, mountPath: DIRECTORY}, {name: tmp, mountPath: /tmp}]
              volumes:
                - {name: kit, hostPath: {path: KIT}}
                - {name: plugins, hostPath: {path: DIRECTORY}}
                - {name: tmp, emptyDir: {}}
        """
            .replace("NAMESPACE", NAMESPACE)
            .replace("NAME", name)
            .replace("VERSION", Launch.version())
            .replace("DIRECTORY", directory)
            .replace("KIT", kit().toString())
            .replace("COMMAND", Json.compact(command)));
  }

  public void remove(String name) {
    lab.kubectl("delete daemonset --cascade=foreground -n " + NAMESPACE + " " + name);
  }

  public String podUid(String name) {
    return lab.api()
        .list("/api/v1/namespaces/" + NAMESPACE + "/pods?labelSelector=app%3D" + name)
        .getFirst()
        .get("metadata", "uid")
        .text();
  }

  public String log(String name) {
    return lab.kubectl("logs -n " + NAMESPACE + " -l app=" + name);
  }

  public ProcessHandle process(String resource) {
    return lab.processes(PlainPlugin.class.getName()).stream()
        .filter(process -> process.info().commandLine().orElse("").contains(resource))
        .findFirst()
        .orElseThrow();
  }

  public void setHealthy(int count) {
    Unchecked.run(
        () -> AtomicFiles.replace(kit().resolve("healthy"), count + "\n", "rw-r--r--", false));
  }

  private Path kit() {
    return lab.scratch().resolve("kit");
  }
}
