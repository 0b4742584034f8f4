package dev.holdfast.plugin.core.model;

/** The size of a device list on the wire, and the kubelet's limit on it. */
public final class DeviceListSize {
  /** The kubelet ends a stream whose message is larger. */
  public static final int MAX_BYTES = 4 << 20;

  /** The most {@link Devices.Numbered} IDs that fit in a list, even when all are unhealthy. */
  public static final int MAX_NUMBERED = 205_019;

  private DeviceListSize() {}

  /** A list is largest when every device is unhealthy. */
  public static long worstCaseBytes(Devices devices) {
    return devices.list().stream()
        .mapToLong(device -> device.id().length() + 15 + (device.numaNode().isPresent() ? 8 : 0))
        .sum();
  }

  /** The error for a list that does not fit. */
  public static String excess(Devices devices) {
    return "a list of "
        + devices.size()
        + " devices would pass the kubelet's limit of 4 MiB; make the pool smaller";
  }

  public static boolean fits(Devices devices) {
    return devices instanceof Devices.Numbered
        ? devices.size() <= MAX_NUMBERED
        : worstCaseBytes(devices) <= MAX_BYTES;
  }
}
