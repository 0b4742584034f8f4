package dev.holdfast.plugin.host;

import java.io.IOException;

/** One thing to read from the host. Implement it with a record: equal facts share one result. */
public interface HostRead<T> {
  /** What is being read, for messages. */
  String subject();

  /** May block; it runs on a worker. */
  T read(HostFiles files) throws IOException;

  /**
   * Whether the result stays true for as long as each scan asks for it, so that one read will do.
   */
  default boolean isConstant() {
    return false;
  }

  /** Whether the kernel sends a uevent when the result changes. If not, it is read every 2 s. */
  default boolean isAnnounced() {
    return isConstant();
  }
}
