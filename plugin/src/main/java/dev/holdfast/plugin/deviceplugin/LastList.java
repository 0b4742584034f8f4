package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.kubelet.HealthyIds;
import java.util.Optional;

/** Whether the kubelet has the list that a new one replaces. */
public enum LastList {
  LISTED,
  LOST,
  UNKNOWN;

  /**
   * {@code listed} is empty if the kubelet cannot be asked. A list with no healthy device looks the
   * same to it as none.
   */
  public static LastList of(Optional<HealthyIds> listed, HealthyIds sent) {
    if (listed.isPresent() && !listed.get().equals(sent)) {
      return LOST;
    }
    return listed.isEmpty() || sent.count() == 0 ? UNKNOWN : LISTED;
  }
}
