package dev.holdfast.plugin;

import dev.holdfast.plugin.cpu.CpuFamily;
import dev.holdfast.plugin.generic.GenericFamily;
import dev.holdfast.plugin.inventory.ConfigLoader;
import dev.holdfast.plugin.pool.FamilyOptions;
import dev.holdfast.plugin.rdma.RdmaFamily;
import dev.holdfast.plugin.sriov.SriovFamily;
import java.util.List;

/** The device families. A new one is a new package and a line here. */
public final class Families {
  private Families() {}

  public static ConfigLoader loader(FamilyOptions options) {
    return new ConfigLoader(
        List.of(
            new RdmaFamily(options),
            new SriovFamily(options),
            new CpuFamily(),
            new GenericFamily(options)));
  }
}
