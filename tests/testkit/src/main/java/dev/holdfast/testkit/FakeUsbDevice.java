package dev.holdfast.testkit;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One USB device of a {@link FakeHost}. */
public final class FakeUsbDevice {
  private final FakeHost host;
  private final String port;
  private final int number;
  private final List<String> nodes = new ArrayList<>();

  FakeUsbDevice(FakeHost host, String port, int number) {
    this.host = host;
    this.port = port;
    this.number = number;
  }

  void plug(String vendor, String product) {
    Map.of("idVendor", vendor, "idProduct", product, "busnum", 1, "devnum", number)
        .forEach((file, value) -> host.write(path() + "/" + file, value));
    addNode(String.format("/dev/bus/usb/001/%03d", number));
  }

  @CanIgnoreReturnValue
  public FakeUsbDevice serial(String serial) {
    host.write(path() + "/serial", serial);
    return this;
  }

  /** Adds a node such as ttyUSB0, ttyACM0, video0 or hidraw0, where its driver would put it. */
  @CanIgnoreReturnValue
  public FakeUsbDevice node(int usbInterface, String name) {
    String parent =
        switch (name.replaceAll("[0-9]", "")) {
          case "ttyUSB" -> name + "/tty";
          case "ttyACM" -> "tty";
          case "video" -> "video4linux";
          default -> "0003:046D:C52B.0001/hidraw";
        };
    String directory = path() + "/" + port + ":1." + usbInterface + "/" + parent + "/" + name;
    host.write(directory + "/dev", "188:0");
    String inClass = "/sys/class/" + parent.substring(parent.lastIndexOf('/') + 1) + "/" + name;
    host.link(inClass, directory);
    nodes.add(inClass);
    addNode("/dev/" + name);
    return this;
  }

  public void unplug() {
    nodes.forEach(host::remove);
    host.remove(path());
  }

  private void addNode(String node) {
    nodes.add(node);
    host.node(node);
  }

  private String path() {
    return "/sys/bus/usb/devices/" + port;
  }
}
