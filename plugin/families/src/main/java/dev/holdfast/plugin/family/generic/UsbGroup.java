package dev.holdfast.plugin.family.generic;

import dev.holdfast.plugin.family.PoolBuilder;
import dev.holdfast.plugin.family.Selectors;
import dev.holdfast.plugin.family.generic.DeviceSet.Access;
import dev.holdfast.plugin.host.HostFiles;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.plugin.host.UsbDevice;
import dev.holdfast.plugin.host.UsbNodes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Gathers every USB device that matches any entry into one device. */
record UsbGroup(List<Entry> entries, int count) implements Group {
  /**
   * Each list has the interpretations of one value in the config. No {@code serials} means any.
   *
   * @param nodes the container path for each kind of node that is given too
   */
  record Entry(
      List<Integer> vendors,
      List<Integer> products,
      List<String> serials,
      Map<UsbNodes.Kind, String> nodes) {
    boolean matches(UsbDevice device) {
      return vendors.contains(device.vendor())
          && products.contains(device.product())
          && (serials.isEmpty() || serials.contains(device.serial()));
    }

    String describe() {
      return UsbDevice.hex(vendors.getFirst())
          + ":"
          + UsbDevice.hex(products.getFirst())
          + (serials.isEmpty() ? "" : " " + serials.getFirst());
    }
  }

  @Override
  public String fingerprint() {
    return count
        + entries.stream()
            .map(entry ->
                List.of(entry.vendors(), entry.products(), entry.serials())
                    + (entry.nodes().isEmpty() ? "" : entry.nodes().toString()))
            .toList()
            .toString();
  }

  @Override
  public List<DeviceSet> find(HostView host, PoolBuilder pool, List<String> misses) {
    List<UsbDevice> present = UsbDevice.all(host);
    if (present.isEmpty() && !host.files().isDirectory(UsbDevice.DIRECTORY)) {
      pool.warning(
          UsbDevice.DIRECTORY
              + " is missing, so no USB device is offered; if the node has USB, mount its /sys"
              + " under the host root");
    }
    List<DeviceSet.Member> members = new ArrayList<>();
    List<DeviceSet.Member> nodes = new ArrayList<>();
    boolean healthy = true;
    for (Entry entry : entries) {
      List<UsbDevice> matches = present.stream().filter(entry::matches).toList();
      if (matches.isEmpty()) {
        List<String> found = present.stream().map(device -> describe(device, entry)).toList();
        misses.add(
            "usb matches nothing: " + Selectors.wantedAndFound(List.of(entry.describe()), found));
      }
      matches.forEach(device -> members.add(member(device, host.files())));
      // The order must not go by device number, which changes when a device is plugged in again.
      for (UsbDevice device :
          matches.stream()
              .sorted(Comparator.comparing(UsbDevice::serial).thenComparing(UsbDevice::directory))
              .toList()) {
        healthy &= addNodes(entry, device, host, nodes, pool);
      }
    }
    return members.isEmpty() ? List.of() : List.of(new DeviceSet(members, nodes, count, healthy));
  }

  /** Returns whether the device has each kind of node that the entry asks for. */
  private static boolean addNodes(
      Entry entry,
      UsbDevice device,
      HostView host,
      List<DeviceSet.Member> members,
      PoolBuilder pool) {
    boolean complete = true;
    for (Map.Entry<UsbNodes.Kind, String> wanted : entry.nodes().entrySet()) {
      List<UsbNodes.Node> nodes = UsbNodes.of(host, device, wanted.getKey());
      nodes.forEach(node ->
          members.add(
              new DeviceSet.Member(
                  node.path(), wanted.getValue(), new Access.Node("rw"), node.directory())));
      if (nodes.isEmpty()) {
        complete = false;
        pool.shortfall(
            device.label()
                + " has no "
                + wanted.getKey().key()
                + " node; load its driver, or take that kind out of nodes");
      }
    }
    return complete;
  }

  private static String describe(UsbDevice device, Entry entry) {
    return device.ids() + (entry.serials().isEmpty() ? "" : " " + device.serial());
  }

  private static DeviceSet.Member member(UsbDevice device, HostFiles files) {
    String node = device.node();
    // The device is offered if sysfs has it. Allocate also looks for its node, because a replug
    // into the same port changes only the node.
    return new DeviceSet.Member(
        node, node, new Access.Node("rw"), files.exists(node) ? node : device.directory());
  }
}
