package dev.holdfast.example;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.PluginRunner;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * A complete device plugin. It offers each of the node's serial ports, /dev/ttyUSB*, to one
 * container.
 */
public final class Main implements Scanner {
  private static final ResourceName RESOURCE = new ResourceName("example.com", "serial");

  /** The chart mounts the host's /dev here. */
  private static final Path HOST_DEV = Path.of("/host/dev");

  public static void main(String[] arguments) throws InterruptedException {
    System.exit(PluginRunner.run(new Main()));
  }

  /** The core calls this every 2 seconds, and sends the kubelet a list when the devices change. */
  @Override
  public List<Pool> scan(History history) throws IOException {
    try (Stream<Path> files = Files.list(HOST_DEV)) {
      List<Device> ports =
          files
              .map(file -> String.valueOf(file.getFileName()))
              .filter(name -> name.startsWith("ttyUSB"))
              .sorted()
              .map(name -> new Device(name, /* healthy= */ true, Device.Attributes.NONE))
              .toList();
      return List.of(Pool.of(RESOURCE, new Devices.Listed(ports), Main::allocate));
    }
  }

  /** What a container gets for the IDs that the kubelet has chosen. */
  private static ContainerAllocation allocate(List<String> ids) {
    return ContainerAllocation.EMPTY.withDevices(
        ids.stream().map(id -> DeviceNode.at("/dev/" + id, "rw")).toList());
  }
}
