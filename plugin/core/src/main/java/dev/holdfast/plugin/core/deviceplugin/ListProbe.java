package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.ListCost;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * Finds out whether a kubelet has the {@link ListCost}, which none of its calls tells. It times a
 * list with some more IDs, which are Unhealthy, against the same list without them.
 */
record ListProbe(
    ListRound.Target target, DeviceList list, int heldIds, Supplier<ListRound> rounds) {
  private static final Duration COST = Duration.ofMillis(500);

  /** The longest list still has room for this many within the kubelet's limit of 4 MiB. */
  private static final int MAX_IDS = 5000;

  /** Load only adds time, so the shortest of several tries counts. */
  private static final int TRIES = 3;

  private static final Duration UNKNOWN = Duration.ofDays(1);

  boolean isSlow() throws InterruptedException {
    long extra = Math.min(MAX_IDS, ListCost.idsWithin(COST, heldIds));
    List<Device> devices = new ArrayList<>(list.devices().list());
    for (long i = 0; i < extra; i++) {
      devices.add(new Device("holdfast-probe-" + i, false, Device.Attributes.NONE));
    }
    DeviceList longer = new DeviceList(new Devices.Listed(devices));
    // A server can be several times as fast as the lab node.
    Duration slow = Durations.max(ListCost.of(extra, heldIds).dividedBy(4), Duration.ofMillis(50));
    Duration with = UNKNOWN;
    Duration without = UNKNOWN;
    for (int i = 0; i < TRIES && with.compareTo(slow) > 0; i++) {
      with = Durations.min(with, time(longer));
      without = Durations.min(without, time(list));
    }
    return with.minus(without).compareTo(slow) > 0;
  }

  private Duration time(DeviceList sent) throws InterruptedException {
    ListRound round = rounds.get();
    round.send(target, sent, 0);
    return round.await(() -> {}).orElse(UNKNOWN);
  }
}
