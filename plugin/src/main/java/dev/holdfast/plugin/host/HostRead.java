package dev.holdfast.plugin.host;

import java.io.IOException;

/** One thing to read from the host. Implement it with a record: equal reads share one result. */
public interface HostRead<T> {
  /** What is being read, for messages. */
  String subject();

  /** May block; it runs on a worker. */
  T read(HostFiles files) throws IOException;

  /** Whether the result cannot change while every scan uses it, so that one read is enough. */
  default boolean isConstant() {
    return false;
  }

  /** Whether the kernel sends a uevent when the result changes. If not, it is read every 2 s. */
  default boolean isAnnounced() {
    return isConstant();
  }
}
