package dev.holdfast.plugin.prepare;

import dev.holdfast.plugin.pool.FamilyOptions;
import dev.holdfast.plugin.pool.Pool;
import java.nio.file.Path;
import java.util.List;

/**
 * Does on the node what the pools ask for, before their lists go out. For the inventory's thread.
 */
public final class NodePreparer {
  public NodePreparer(Path hostRoot, FamilyOptions options) {}

  /** Called after every scan. No family asks for anything yet. */
  public void prepare(List<Pool> pools) {}
}
