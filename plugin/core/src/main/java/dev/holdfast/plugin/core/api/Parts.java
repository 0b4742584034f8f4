package dev.holdfast.plugin.core.api;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import java.time.InstantSource;
import java.util.List;
import java.util.function.BooleanSupplier;

/** A plugin's scanner, with the optional interfaces that it implements. */
public record Parts(Scanner scanner, Config config, Hardware hardware, List<Preparer> preparers) {
  /**
   * What the core gives a plugin to build its parts with.
   *
   * @param ownsNode false while the pod before this one runs
   * @param statusChanged makes the watchdog read the status. Any thread may run it
   */
  public record Context(
      StateDirectory state,
      AllocatedDevices kubelet,
      BooleanSupplier ownsNode,
      InstantSource clock,
      Runnable statusChanged) {}

  public static Parts of(Scanner scanner) {
    return new Parts(scanner, Config.NONE, Hardware.NONE, List.of());
  }

  public Parts with(List<Preparer> preparers) {
    return new Parts(scanner, config, hardware, preparers);
  }
}
