package dev.holdfast.plugin.core.model;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A pool's device list. Two lists are equal when the kubelet would see no difference. */
public sealed interface Devices {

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

  /** Interchangeable IDs from "0" up, which take no memory each. The first ones are healthy. */
  record Numbered(int count, int healthyCount) implements Devices {
    private static final Pattern ID = Pattern.compile("0|[1-9][0-9]{0,8}");

    @Override
    public List<Device> list() {
      return new AbstractList<>() {
        @Override
        public Device get(int index) {
          String id = Integer.toString(Objects.checkIndex(index, count));
          return new Device(id, index < healthyCount, Device.Attributes.NONE);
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

    /** Ignores the attributes that the kubelet is not told, so that they never cause a new list. */
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Listed(List<Device> others)
          && list.size() == others.size()
          && IntStream.range(0, list.size())
              .allMatch(i -> list.get(i).isSameToKubelet(others.get(i)));
    }

    @Override
    public int hashCode() {
      return list.size();
    }
  }
}
