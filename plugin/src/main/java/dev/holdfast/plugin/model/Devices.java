package dev.holdfast.plugin.model;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;

/** A pool's device list. Two lists are equal when the kubelet would see no difference. */
public sealed interface Devices {
  /** The kubelet ends a stream whose message is larger. */
  int MAX_LIST_BYTES = 4 << 20;

  /** The most {@link Numbered} IDs that fit in a list, even when all are unhealthy. */
  int MAX_NUMBERED = 205_019;

  static Devices none() {
    return new Listed(List.of());
  }

  List<Device> list();

  Optional<Device> find(String id);

  default int size() {
    return list().size();
  }

  default int healthyCount() {
    return (int) list().stream().filter(Device::healthy).count();
  }

  /** The list's size on the wire at its largest, when every device is unhealthy. */
  default long worstCaseBytes() {
    return list().stream()
        .mapToLong(device -> device.id().length() + 15 + (device.numaNode().isPresent() ? 8 : 0))
        .sum();
  }

  /**
   * Interchangeable slots "0" to "count - 1", which take no memory each. The first ones are
   * healthy.
   */
  record Numbered(int count, int healthyCount) implements Devices {
    private static final Pattern ID = Pattern.compile("0|[1-9][0-9]{0,8}");

    @Override
    public List<Device> list() {
      return new AbstractList<>() {
        @Override
        public Device get(int index) {
          return new Device(
              Integer.toString(Objects.checkIndex(index, count)),
              index < healthyCount,
              OptionalInt.empty());
        }

        @Override
        public int size() {
          return count;
        }
      };
    }

    @Override
    public Optional<Device> find(String id) {
      return ID.matcher(id).matches() && Integer.parseInt(id) < count
          ? Optional.of(list().get(Integer.parseInt(id)))
          : Optional.empty();
    }
  }

  /** Devices with IDs of their own. */
  record Listed(List<Device> list) implements Devices {
    public Listed {
      list = List.copyOf(list);
    }

    @Override
    public Optional<Device> find(String id) {
      return list.stream().filter(device -> device.id().equals(id)).findFirst();
    }
  }
}
