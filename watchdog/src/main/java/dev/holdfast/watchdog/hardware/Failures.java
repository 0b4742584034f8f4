package dev.holdfast.watchdog.hardware;

import java.util.List;

/**
 * The hardware of one resource that does not work.
 *
 * @param uncounted what the resource's devices or adapters fall short by, as far as it is known
 * @param links those that flap, or are down and do not lower a count
 * @param linksMayBeStarting whether none of those links has been up since the boot
 * @param hadRestart whether the plugin has been restarted before for a device that does not work
 */
public record Failures(
    List<FailedDevice> uncounted,
    List<FailedDevice> links,
    boolean linksMayBeStarting,
    boolean hadRestart) {
  public static final Failures NONE = new Failures(List.of(), List.of(), false, false);
}
