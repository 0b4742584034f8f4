package dev.holdfast.plugin.core.ownership;

import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import java.io.IOException;
import java.util.List;
import java.util.Set;

/**
 * Answers for a shared pool that overlaps with nothing, and so need not read the checkpoint. Its
 * nodes are those of the last scan, and after a driver reload a VF's pod can have got one since.
 *
 * @param renumbered the nodes that a {@link GuardedAllocator} has found under such a VF
 */
record SharedAllocator(Allocator unguarded, Set<String> renumbered) implements Allocator {
  @Override
  public ContainerAllocation answer(List<String> ids) throws IOException {
    ContainerAllocation answer = unguarded.answer(ids);
    if (!renumbered.isEmpty()) {
      for (DeviceNode node : answer.devices()) {
        if (renumbered.contains(node.hostPath())) {
          throw new IOException(
              node.hostPath() + " has just been renumbered, and another pod has it");
        }
      }
    }
    return answer;
  }

  @Override
  public boolean mayBlock() {
    return unguarded.mayBlock();
  }
}
