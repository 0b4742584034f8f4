package dev.holdfast.plugin.nri;

import dev.holdfast.proto.nri.LinuxCpu;
import dev.holdfast.proto.nri.LinuxResources;
import dev.holdfast.proto.nri.Microseconds;

/**
 * A container's cpuset and CPU limit, or a change to them. What is empty or 0 is not set.
 *
 * @param quota the microseconds of CPU time in each {@code period}
 */
public record CpuSettings(String cpus, long quota, long period) {
  public static final CpuSettings NONE = new CpuSettings("", 0, 0);

  static CpuSettings of(LinuxResources resources) {
    LinuxCpu cpu = resources.getCpu();
    return new CpuSettings(
        cpu.getCpus(),
        Math.max(0, cpu.getQuota().getValue()),
        Math.max(0, cpu.getPeriod().getValue()));
  }

  LinuxResources toResources() {
    LinuxCpu.Builder cpu = LinuxCpu.newBuilder();
    if (!cpus.isEmpty()) {
      cpu.setCpus(cpus);
    }
    if (quota > 0) {
      cpu.setQuota(Microseconds.newBuilder().setValue(quota));
    }
    if (period > 0) {
      cpu.setPeriod(Microseconds.newBuilder().setValue(period));
    }
    return LinuxResources.newBuilder().setCpu(cpu).build();
  }
}
