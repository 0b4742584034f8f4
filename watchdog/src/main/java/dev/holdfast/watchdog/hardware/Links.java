package dev.holdfast.watchdog.hardware;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.PortStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Tells a link that has failed from one that was never cabled, and notices one that flaps. Which
 * links have been up is stored in links.json.
 */
final class Links {
  static final int FLAP_LOSSES = 3;
  static final Duration FLAP_WINDOW = Duration.ofMinutes(10);

  /** The most links that a port has had up, and the last boot in which it had that many. */
  private record Cabled(int links, String bootId) {}

  /** What this process has seen of a port. */
  private static final class Recent {
    PortStatus last;
    final Deque<Instant> losses = new ArrayDeque<>();
    Instant countsFrom = Instant.MIN;
    Instant flapsUntil = Instant.MIN;

    Recent(PortStatus first) {
      last = first;
    }
  }

  private final Storage file;
  private final String bootId;
  private final Duration grace;
  private final Map<String, Cabled> cabled = new TreeMap<>();
  private final Map<String, Recent> recent = new HashMap<>();
  private Map<String, Cabled> stored = Map.of();

  Links(Storage file, String bootId, Duration grace) {
    this.file = file;
    this.bootId = bootId;
    this.grace = grace;
  }

  void observe(PortStatus port, Instant now) {
    if (!port.hasLinksUp()) {
      // An interface that a pod gives back is down, and that is no fault.
      forget(port.getAddress());
      return;
    }
    if (port.getLinksUp() >= Math.max(1, mostLinks(port))) {
      cabled.put(port.getAddress(), new Cabled(port.getLinksUp(), bootId));
    }
    countLosses(recent.computeIfAbsent(port.getAddress(), _ -> new Recent(port)), port, now);
  }

  boolean hasFailed(PortStatus port) {
    return port.getLinksUp() < mostLinks(port);
  }

  boolean flaps(PortStatus port, Instant now) {
    Recent seen = recent.get(port.getAddress());
    return seen != null && now.isBefore(seen.flapsUntil);
  }

  boolean wasUpSinceBoot(PortStatus port) {
    Cabled known = cabled.get(port.getAddress());
    return known != null && known.bootId().equals(bootId);
  }

  /** From now on the port counts as never cabled, until its link comes up. */
  void forget(String address) {
    cabled.remove(address);
    recent.remove(address);
  }

  /** The same, but the port may still be found to flap. */
  void acceptDown(String address) {
    cabled.remove(address);
  }

  void load() {
    cabled.clear();
    file.read()
        .fields()
        .forEach((address, json) ->
            cabled.put(
                address, new Cabled((int) json.get("links").number(), json.get("bootId").text())));
    stored = Map.copyOf(cabled);
  }

  void save() {
    if (!cabled.equals(stored)) {
      stored = Map.copyOf(cabled);
      Json.Builder json = Json.object();
      cabled.forEach((address, port) ->
          json.with(
              address, Json.object().with("links", port.links()).with("bootId", port.bootId())));
      file.write(json);
    }
  }

  private int mostLinks(PortStatus port) {
    Cabled known = cabled.get(port.getAddress());
    return known == null ? 0 : known.links();
  }

  private void countLosses(Recent seen, PortStatus port, Instant now) {
    PortStatus last = seen.last;
    seen.last = port;
    // Creating or removing VFs resets the port, shortly before or after they are seen to change.
    if (!port.getSetup().equals(last.getSetup())) {
      seen.losses.clear();
      seen.flapsUntil = Instant.MIN;
      seen.countsFrom = now.plus(grace.dividedBy(2));
    }
    long losses =
        Math.max(
            last.getLinksUp() - port.getLinksUp(), port.getLinkLosses() - last.getLinkLosses());
    if (losses <= 0 || now.isBefore(seen.countsFrom)) {
      return;
    }
    seen.losses.addAll(Collections.nCopies((int) Math.min(losses, FLAP_LOSSES), now));
    while (seen.losses.size() > FLAP_LOSSES) {
      seen.losses.removeFirst();
    }
    Duration took = Duration.between(seen.losses.getFirst(), now);
    if (seen.losses.size() == FLAP_LOSSES && took.compareTo(FLAP_WINDOW) <= 0) {
      // A link that flaps slowly must stay up for longer, or its alarm would end between two
      // losses.
      seen.flapsUntil = now.plus(Durations.max(grace, took.multipliedBy(2)));
    }
  }
}
