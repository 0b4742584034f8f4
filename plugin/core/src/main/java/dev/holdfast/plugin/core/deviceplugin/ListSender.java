package dev.holdfast.plugin.core.deviceplugin;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Decides when a device list goes out on its stream. */
public interface ListSender extends AutoCloseable {
  /** One ListAndWatch call. {@code write} must be called on the event loop. */
  record Stream(String resource, String kubeletRun, Consumer<DeviceList> write) {}

  /** Replaces a list that is still on its way. This is called on the event loop. */
  void send(Stream stream, DeviceList list);

  /** Sends nothing more on this stream. This is called on the event loop. */
  default void cancel(Stream stream) {}

  /**
   * Reads from the disk what it must know before a registration. One thread calls this and {@link
   * #measure}.
   */
  default void prepare() {}

  /** Times the kubelet with this list, which it has, if that is due. */
  default void measure(Stream stream, DeviceList list) {}

  /** Whether the kubelet has only part of this resource's list so far. */
  default boolean isSending(String resource) {
    return false;
  }

  /** The CPU time that this kubelet would need for the lists after a restart, if that is long. */
  default Optional<Duration> longRestart() {
    return Optional.empty();
  }

  @Override
  default void close() {}
}
