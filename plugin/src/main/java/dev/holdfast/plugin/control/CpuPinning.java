package dev.holdfast.plugin.control;

import dev.holdfast.plugin.inventory.InventoryLoop;
import dev.holdfast.proto.control.PluginStatus;

/** Pins containers to their CPUs. The plugin knows no more of it, so that it need not be loaded. */
public interface CpuPinning extends InventoryLoop.Preparer, AutoCloseable {
  CpuPinning OFF = (_, _) -> {};

  /** Adds its state and its fault. */
  default void describe(PluginStatus.Builder status) {}

  @Override
  default void close() {}
}
