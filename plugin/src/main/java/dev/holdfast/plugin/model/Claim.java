package dev.holdfast.plugin.model;

import java.util.Optional;

/**
 * A piece of hardware that a pool hands out, such as "0000:3b:02.0" or "CPU 4".
 *
 * @param deviceId the device that gives it to one container alone; empty if the pool shares it
 */
public record Claim(String hardware, Optional<String> deviceId) {
  public static Claim exclusive(String hardware, String deviceId) {
    return new Claim(hardware, Optional.of(deviceId));
  }

  public static Claim shared(String hardware) {
    return new Claim(hardware, Optional.empty());
  }
}
