package dev.holdfast.watchdog.observe;

import dev.holdfast.proto.control.PluginStatus;
import java.time.Instant;
import java.util.Optional;

/** How the plugin answered on its control socket. */
public sealed interface PluginView {
  default Optional<PluginStatus> answer() {
    return this instanceof Answering answering ? Optional.of(answering.status()) : Optional.empty();
  }

  /** The watchdog guards another vendor's plugin, which has no control socket. */
  record Foreign() implements PluginView {}

  /** Nothing listens: it is starting, or has crashed. */
  record Absent() implements PluginView {}

  /** {@code detail} names the path and the fix. */
  record Denied(String detail) implements PluginView {}

  /**
   * It listens, which it does only once it has started serving, and has not answered since then.
   */
  record Silent(Instant since) implements PluginView {}

  /** It answered, on the path that Allocate takes. */
  record Answering(PluginStatus status) implements PluginView {}
}
