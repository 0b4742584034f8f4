package dev.holdfast.testkit;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.proto.deviceplugin.ListedDevice;
import io.grpc.StatusRuntimeException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A {@link FakeKubelet} for shell scripts: {@code DIRECTORY RESOURCE...}. It keeps the file {@code
 * seen} current, with a line per resource: its name, its healthy count, and the nodes that Allocate
 * gives.
 */
public final class KubeletOnFiles {
  private KubeletOnFiles() {}

  public static void main(String[] arguments) throws Exception {
    Path directory = Path.of(arguments[0]);
    try (FakeKubelet kubelet = new FakeKubelet(directory)) {
      kubelet.start();
      while (true) {
        String lines =
            Stream.of(arguments)
                .skip(1)
                .map(resource -> describe(kubelet, resource) + "\n")
                .collect(Collectors.joining());
        AtomicFiles.replace(directory.resolve("seen"), lines, "rw-r--r--", false);
        Thread.sleep(Duration.ofSeconds(2));
      }
    }
  }

  private static String describe(FakeKubelet kubelet, String resource) {
    List<String> ids =
        kubelet.devices(resource).stream()
            .filter(device -> device.getHealth().equals("Healthy"))
            .map(ListedDevice::getId)
            .toList();
    try {
      return resource
          + " "
          + ids.size()
          + (ids.isEmpty()
              ? ""
              : kubelet.allocate(resource, ids.getFirst()).getDevicesList().stream()
                  .map(node -> " " + node.getHostPath())
                  .collect(Collectors.joining()));
    } catch (StatusRuntimeException e) {
      return resource + " failed: " + e.getStatus();
    }
  }
}
