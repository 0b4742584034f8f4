package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.expect.Expected;
import dev.holdfast.watchdog.hardware.FailedDevice;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts a wrong count into words that follow the resource's name.
 *
 * @param actual the healthy devices
 * @param sent empty unless Holdfast's plugin serves the resource
 */
record CountDetail(
    Expected expected, int actual, Optional<ResourceStatus> sent, List<FailedDevice> failed) {
  // Leaves room in an event for the hardware and its pods.
  private static final int SHORTFALL_BESIDE_NAMES = 300;

  boolean hasExtraAdapters() {
    return linkedAdapters() > expected.declaredAdapters().orElse(Integer.MAX_VALUE);
  }

  boolean isExcess() {
    return actual > expected.count() || (actual == expected.count() && hasExtraAdapters());
  }

  String advice() {
    if (isExcess()) {
      return "Correct the expected number. If a label has accepted a loss that is now repaired,"
          + " remove the label.";
    }
    return failed.isEmpty() && expected.declaredAdapters().isEmpty()
        ? "Nothing is restarted, since a restart would only hide the fault."
        : "Repair the hardware, or accept its loss; see docs/device-failures.md.";
  }

  Detail describe() {
    String what = actual == expected.count() ? adapters() : devices();
    // The causes explain only a count that is too low.
    if (isExcess()) {
      return Detail.of(what);
    }
    if (expected.thirdParty()) {
      String restart =
          expected.failures().hadRestart()
              ? "its plugin has been restarted for this once, and is now left alone"
              : "";
      return Detail.of(join(what, FailedDevice.describe(failed), restart));
    }
    if (sent.isEmpty()) {
      return Detail.of(what + ": no config file defines it on this node");
    }
    ResourceStatus pool = sent.get();
    if (pool.getShortfall().isEmpty()) {
      return Detail.of(join(what, FailedDevice.describe(failed)));
    }
    // The plugin's own words have the links. They can also name pods and quote selectors, so the
    // HTTP port gets its numbers.
    List<FailedDevice> missing =
        failed.stream().filter(device -> device.state() == FailedDevice.State.MISSING).toList();
    String shortfall =
        failed.isEmpty()
            ? pool.getShortfall()
            : Text.shorten(pool.getShortfall(), SHORTFALL_BESIDE_NAMES);
    return new Detail(
        join(what, FailedDevice.describe(missing), shortfall),
        join(
            what,
            FailedDevice.describe(failed),
            pool.getTotal() > actual ? (pool.getTotal() - actual) + " unhealthy" : "",
            pool.getPending() > 0
                ? pool.getPending() + " waiting for a pod, another pool or a driver"
                : "",
            "the Node's event has the details"));
  }

  private String devices() {
    return compare(actual, "healthy device", expected.count(), expected.source());
  }

  private String adapters() {
    if (expected.thirdParty() || sent.filter(pool -> !pool.hasAdapters()).isPresent()) {
      return "is not one of Holdfast's shared RDMA pools, so its entry in WATCHDOG_EXPECT cannot"
          + " have adapters:N";
    }
    OptionalInt declared = expected.declaredAdapters();
    return declared.isPresent()
        ? compare(linkedAdapters(), "working adapter", declared.getAsInt(), "WATCHDOG_EXPECT")
        : "has only %s of the %s adapters that it has had"
            .formatted(sent.map(ResourceStatus::getAdapters).orElse(0), expected.adapters());
  }

  /** A declared number leaves out the ports that have no cable. */
  private int linkedAdapters() {
    return (int)
        sent.filter(ResourceStatus::hasAdapters).stream()
            .flatMap(pool -> pool.getPortsList().stream())
            .filter(port -> !port.hasLinksUp() || port.getLinksUp() > 0)
            .count();
  }

  private static String compare(int found, String noun, int wanted, String source) {
    return "has %s, %s than the %s expected from %s"
        .formatted(Text.count(found, noun), found < wanted ? "fewer" : "more", wanted, source);
  }

  private static String join(String what, String... causes) {
    String all =
        Stream.of(causes).filter(cause -> !cause.isEmpty()).collect(Collectors.joining("; "));
    return all.isEmpty() ? what : what + ": " + all;
  }
}
