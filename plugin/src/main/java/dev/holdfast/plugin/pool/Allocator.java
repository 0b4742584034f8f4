package dev.holdfast.plugin.pool;

import java.io.IOException;
import java.util.List;

/** Answers Allocate for one container. */
public interface Allocator {
  /**
   * The IDs are the pool's own, and healthy. This changes nothing on the node. It may follow links
   * and list folders, but must not open a sysfs attribute: such a read can block for seconds, and
   * the kubelet starts no pod meanwhile.
   */
  Answer answer(List<String> ids) throws IOException;
}
