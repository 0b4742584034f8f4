package dev.holdfast.plugin.family.cpu;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.family.Machines;
import dev.holdfast.plugin.host.CpuTopology;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.host.HostView;
import dev.holdfast.testkit.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The CPU topologies of real machines. */
@ParameterizedClass
@EnumSource(Machines.class)
class RealMachinesTest {
  @Parameter Machines machines;
  @TempDir Path root;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        // machine | online | cores | a CPU | its siblings | its node | nodes with CPUs
        "ib-connectx3-2socket|0-15|16|9|9|1|0-1",
        "ib-qlogic-4socket|0-39|40|7|7|3|0-3",
        "connectx4-no-rdma-class-2socket-smt|0-31|16|9|9,25|1|0-1",
        "sriov-i350-8vf-2socket-smt|0-23|12|3|3,15|1|0-1",
        "cpu-2socket-6node-112|0-111|56|6|6,62|2|0-3",
        "cpu-power9-smt4-sparse|0-15,88-103|8|89|88-91|8|0,8",
        "cpu-offline-cpu0|4-20|17|5|5|1|0-1"
      })
  void readsTheTopology(
      String machine, String online, int cores, int cpu, String siblings, int node, String nodes) {
    machines.install(machine, root);
    try (Host host = new Host(root, new ManualClock(), Duration.ofSeconds(30))) {
      HostView view = host.startScan();
      CpuTopology topology = CpuTopology.of(view);
      assertThat(view.failedReads()).isEmpty();
      assertThat(topology.online()).hasToString(online);
      assertThat(topology.cores()).hasSize(cores);
      assertThat(topology.siblings(cpu)).hasToString(siblings);
      assertThat(topology.numaNode(cpu)).hasValue(node);
      assertThat(CpuList.of(topology.numaNodes().values().stream().mapToInt(Integer::intValue)))
          .hasToString(nodes);
      assertThat(CpuList.of(topology.numaNodes().keySet().stream().mapToInt(Integer::intValue)))
          .hasToString(online);
    }
  }
}
