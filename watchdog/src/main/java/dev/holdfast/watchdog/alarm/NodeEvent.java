package dev.holdfast.watchdog.alarm;

import dev.holdfast.watchdog.observe.PodRef;
import java.util.Optional;

/**
 * A message for the operator, which is logged and sent as a Kubernetes event.
 *
 * @param pod empty for an event on the Node
 */
public record NodeEvent(Reason reason, String message, Optional<PodRef> pod) {
  public NodeEvent(Reason reason, String message) {
    this(reason, message, Optional.empty());
  }
}
