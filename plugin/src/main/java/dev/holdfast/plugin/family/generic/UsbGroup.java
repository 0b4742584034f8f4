package dev.holdfast.plugin.family.generic;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.family.generic.DeviceSet.Access;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.UsbDevice;
import java.util.ArrayList;
import java.util.List;

/** Gathers every USB device that matches any entry into one device. */
record UsbGroup(List<Entry> entries, int count) implements Group {
  /** Each list has the interpretations of one value in the config. No {@code serials} means any. */
  record Entry(List<Integer> vendors, List<Integer> products, List<String> serials) {
    boolean matches(UsbDevice device) {
      return vendors.contains(device.vendor())
          && products.contains(device.product())
          && (serials.isEmpty() || serials.contains(device.serial()));
    }

    String describe() {
      return UsbDevice.hex(vendors.getFirst())
          + ":"
          + UsbDevice.hex(products.getFirst())
          + (serials.isEmpty() ? "" : " with serial " + Text.quote(serials.getFirst()));
    }
  }

  @Override
  public String fingerprint() {
    return count
        + entries.stream()
            .map(entry -> List.of(entry.vendors(), entry.products(), entry.serials()))
            .toList()
            .toString();
  }

  @Override
  public List<DeviceSet> find(HostView host, PoolBuilder pool) {
    List<UsbDevice> present = UsbDevice.all(host);
    if (present.isEmpty() && !host.files().isDirectory(UsbDevice.DIRECTORY)) {
      pool.warning(
          UsbDevice.DIRECTORY
              + " is missing, so no USB device is offered; if the node has USB, mount its /sys"
              + " under the host root");
    }
    List<DeviceSet.Member> members = new ArrayList<>();
    for (Entry entry : entries) {
      List<UsbDevice> matches = present.stream().filter(entry::matches).toList();
      if (matches.isEmpty()) {
        pool.explain(
            Selectors.wantedAndFound(
                "usb",
                List.of(entry.describe()),
                present.stream().map(device -> describe(device, entry)).toList(),
                false));
      }
      matches.forEach(device -> members.add(member(device, host.files())));
    }
    return members.isEmpty() ? List.of() : List.of(new DeviceSet(members, count, true));
  }

  private static String describe(UsbDevice device, Entry entry) {
    return device.ids() + (entry.serials().isEmpty() ? "" : " " + Text.quote(device.serial()));
  }

  private static DeviceSet.Member member(UsbDevice device, HostFiles files) {
    String node = device.node();
    // Sysfs alone decides what is offered, but only the node shows a replug into the same port.
    return new DeviceSet.Member(
        node, node, new Access.Node("rw"), files.exists(node) ? node : device.directory());
  }
}
