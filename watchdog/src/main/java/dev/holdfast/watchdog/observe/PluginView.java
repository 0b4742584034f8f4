package dev.holdfast.watchdog.observe;

import dev.holdfast.proto.control.PluginStatus;
import java.time.Instant;
import java.util.Optional;

/** How the plugin answered on its control socket. */
public sealed interface PluginView {
  default Optional<PluginStatus> answer() {
    return this instanceof Answering answering ? Optional.of(answering.status()) : Optional.empty();
  }

  /** The watchdog watches another vendor's plugin, which has no control socket. */
  record ThirdParty() implements PluginView {}

  /** Nothing listens: the plugin is starting, or has crashed. */
  record Absent() implements PluginView {}

  /** The watchdog may not use the socket. {@code detail} names the path and the fix. */
  record Denied(String detail) implements PluginView {}

  /** The plugin listens, which it does only once it serves, but its calls time out. */
  record Unresponsive(Instant since) implements PluginView {}

  /** The plugin answered, on the threads that also answer Allocate. */
  record Answering(PluginStatus status) implements PluginView {}
}
