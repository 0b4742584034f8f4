package dev.holdfast.plugin.settings;

import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.cpu.CpuFamily;
import dev.holdfast.plugin.family.generic.GenericFamily;
import dev.holdfast.plugin.family.rdma.RdmaFamily;
import dev.holdfast.plugin.family.sriov.DdpTool;
import dev.holdfast.plugin.family.sriov.SriovFamily;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** The device families. A new one is a new package and a line here. */
public final class Families {
  private Families() {}

  public static ConfigLoader loader(FamilyOptions options) {
    String searchPath = Objects.requireNonNullElse(System.getenv("PATH"), "");
    DdpTool ddpTool = new DdpTool(searchPath, new MonotonicClock(), DdpTool.TIMEOUT);
    return new ConfigLoader(
        List.of(
            new RdmaFamily(options),
            new SriovFamily(options, ddpTool),
            new CpuFamily(options.cpuPinning()),
            new GenericFamily(options)));
  }

  /** The hardware that the variables of a stored answer give to a container. */
  public static List<Grant> grantsIn(Map<String, String> envs) {
    return Stream.concat(CpuFamily.grantsIn(envs).stream(), SriovFamily.grantsIn(envs).stream())
        .toList();
  }
}
