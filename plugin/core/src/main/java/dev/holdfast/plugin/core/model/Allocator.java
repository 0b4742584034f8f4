package dev.holdfast.plugin.core.model;

import java.io.IOException;
import java.util.ArrayList;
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

  /**
   * Answers with one part for each device. During a reboot, holdfast-boot can give a new pod
   * several devices only of such a pool, or of one that has an answer {@link #forAnyIds}.
   */
  interface PerDevice extends Allocator {
    AnswerPart part(String id) throws IOException;

    @Override
    default ContainerAllocation answer(List<String> ids) throws IOException {
      List<AnswerPart> parts = new ArrayList<>();
      for (String id : ids) {
        parts.add(part(id));
      }
      return AnswerPart.join(parts);
    }
  }

  /** Has answers only for certain sets of IDs, and so must steer the kubelet to them. */
  interface Choosing extends Allocator {
    /** Returns no IDs if there is no such set. */
    List<String> choose(List<String> available, List<String> required, int size);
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
