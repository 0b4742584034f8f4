package dev.holdfast.watchdog.observe;

import static java.util.stream.Collectors.joining;

import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.vendor.PluginSockets;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * This node's ResourceSlices and the cluster's DeviceClasses, as last seen.
 *
 * @param failure why the slices may be out of date
 * @param classFailure why the classes may be
 */
public record DraView(
    List<Slice> slices,
    List<DeviceClass> classes,
    Optional<String> failure,
    Optional<String> classFailure) {
  /** Starts the name under which a driver is guarded, in place of a resource's. */
  public static final String PREFIX = PluginSockets.DRA_PREFIX;

  public record Slice(String driver, String pool, long generation, long poolSlices, int devices) {
    public static Slice of(JsonValue slice) {
      JsonValue spec = slice.get("spec");
      return new Slice(
          spec.get("driver").text(),
          spec.get("pool", "name").text(),
          spec.get("pool", "generation").number(),
          spec.get("pool", "resourceSliceCount").number(),
          spec.get("devices").items().size());
    }
  }

  /** {@code resource} is the extended resource that the class serves, and may be empty. */
  public record DeviceClass(String resource, String selectors) {
    public static DeviceClass of(JsonValue deviceClass) {
      JsonValue spec = deviceClass.get("spec");
      return new DeviceClass(
          spec.get("extendedResourceName").text(),
          spec.get("selectors").items().stream()
              .map(selector -> selector.get("cel", "expression").text())
              .collect(joining(" ")));
    }

    /** The selectors are CEL. This reads only whether they name the driver, or name none. */
    boolean selects(String driver) {
      return !selectors.contains("device.driver")
          || selectors.replace('\'', '"').contains('"' + driver + '"');
    }
  }

  /** One pool, as the scheduler sees it: only the slices of its newest generation count. */
  public record Pool(String name, boolean complete, int devices) {}

  public static boolean isDriver(String name) {
    return name.startsWith(PREFIX);
  }

  /** {@code name} is a driver's, with the {@link #PREFIX}. */
  public List<Pool> pools(String name) {
    return slices.stream()
        .filter(slice -> name.equals(PREFIX + slice.driver()))
        .collect(Collectors.groupingBy(Slice::pool, TreeMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(DraView::pool)
        .toList();
  }

  /** The driver's devices in complete pools; empty while the slices cannot be seen. */
  OptionalInt devices(String name) {
    return failure.isPresent()
        ? OptionalInt.empty()
        : OptionalInt.of(pools(name).stream().filter(Pool::complete).mapToInt(Pool::devices).sum());
  }

  /** Whether a class serves this resource from a driver with slices, or one of {@code expected}. */
  public boolean serves(String resource, List<String> expected) {
    List<DeviceClass> serving =
        classes.stream().filter(each -> each.resource().equals(resource)).toList();
    return Stream.concat(
            slices.stream().map(Slice::driver),
            expected.stream().map(name -> name.substring(PREFIX.length())))
        .anyMatch(driver -> serving.stream().anyMatch(each -> each.selects(driver)));
  }

  private static Pool pool(List<Slice> all) {
    Slice latest = Collections.max(all, Comparator.comparingLong(Slice::generation));
    List<Slice> newest =
        all.stream().filter(slice -> slice.generation() == latest.generation()).toList();
    return new Pool(
        latest.pool(),
        newest.size() == latest.poolSlices(),
        newest.stream().mapToInt(Slice::devices).sum());
  }
}
