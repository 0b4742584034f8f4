package dev.holdfast.watchdog.observe;

import java.util.Optional;

/** Something that the watchdog needs in order to protect the node, and that can stop working. */
public enum Safeguard {
  NODE_WATCH,
  /** The permission that the watch needs. An outage of the API server says nothing of it. */
  NODE_READS,
  EVENTS,
  POD_EVENTS,
  /** The condition and the allocatable. */
  NODE_WRITES,
  POD_RESOURCES,
  STATE,
  /** The chart's init container, which puts holdfast-boot on the host. */
  BOOT_INSTALL;

  /** Whether a safeguard works. */
  public sealed interface Health {
    static Health of(Optional<String> failure) {
      return failure.<Health>map(Fails::new).orElseGet(Works::new);
    }
  }

  public record Works() implements Health {}

  /** It has not been tried yet, or the answer said neither yes nor no. */
  public record Untested() implements Health {}

  /** {@code why} has the cause and the fix. */
  public record Fails(String why) implements Health {}
}
