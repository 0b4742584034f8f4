package dev.holdfast.plugin.core.model;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Answers Allocate for one container. */
public interface Allocator {
  /**
   * Returns what a container gets for these IDs, which are the pool's own and healthy. It changes
   * nothing on the node. It may follow links and list directories, but must not open a sysfs
   * attribute: such a read can block for seconds, and the kubelet starts no pod meanwhile.
   */
  ContainerAllocation answer(List<String> ids) throws IOException;

  /** Whether an answer may wait for the node's files, to read or to write them. */
  default boolean mayBlock() {
    return true;
  }

  /** An answer that would do for any IDs, if there is one. holdfast-boot gives that. */
  default Optional<ContainerAllocation> forAnyIds() {
    return Optional.empty();
  }

  /** The allocator without the check for other holders, for answers that no pod gets now. */
  default Allocator unguarded() {
    return this;
  }

  /** Refuses hardware that another pod has. Its calls read the kubelet's checkpoint. */
  interface Guarded extends Allocator {
    /** The devices that give exclusive hardware which another device gives too. */
    Set<String> contestedIds();

    /** Those of these IDs that it would not refuse. IDs that share hardware are in one group. */
    List<List<String>> freeGroups(List<String> available);
  }

  /** Returns the same answer for any IDs. */
  record Fixed(ContainerAllocation answer) implements Allocator {
    @Override
    public ContainerAllocation answer(List<String> ids) {
      return answer;
    }

    @Override
    public boolean mayBlock() {
      return !answer.files().isEmpty();
    }

    @Override
    public Optional<ContainerAllocation> forAnyIds() {
      return Optional.of(answer);
    }
  }
}
