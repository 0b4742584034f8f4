package dev.holdfast.plugin.family.sriov;

import static dev.holdfast.plugin.family.sriov.Configs.file;
import static dev.holdfast.plugin.family.sriov.Configs.pool;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.Storage;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.family.Family;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.ManualClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DdpTest {
  private static final String COMMS =
      "echo '{\"DDPInventory\":{\"DDPpackage\":{\"name\":\"ICE COMMS Package\"}}}'";

  @TempDir Path root;
  private final ManualClock clock = new ManualClock();
  @AutoClose private Host reader;

  @Test
  void selectsByProfileAndAsksOncePerPortAndMinute() throws IOException {
    Path calls = root.resolve("calls");
    Inventory inventory =
        inventory("echo \"$@\" >> " + calls + "\n" + COMMS, Duration.ofSeconds(30));
    assertThat(sizes(inventory)).containsExactly(0, 4, 7);
    assertThat(inventory.refresh().pools().getFirst().shortfall())
        .contains("the node has ICE COMMS Package");
    assertThat(calls).hasContent("-l -a -j -s 0000:d8:01.0");

    tool(COMMS.replace("COMMS", "OS Default"));
    clock.advance(DdpTool.REFRESH);
    // The VFs change pool, and for that the clock must run.
    await()
        .pollInSameThread()
        .until(() -> {
          clock.advance(Duration.ofSeconds(1));
          return sizes(inventory).equals(List.of(4, 0, 7));
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "exit 3", "echo not json", "echo '{}'"})
  void aMissingOrBrokenToolRejectsThePoolAndWidensNoOther(String script) throws IOException {
    Inventory inventory = inventory(script, Duration.ofSeconds(30));
    assertThat(sizes(inventory)).containsExactly(0, 0, 7);
    assertThat(inventory.refresh().problems())
        .filteredOn(Problem::isError)
        .hasSize(2)
        .allMatch(problem -> problem.text().contains("ddpProfiles cannot be evaluated"));
  }

  @Test
  void anAnswerIsReadEvenIfMoreFollowsThanAPipeHolds() throws IOException {
    Inventory inventory = inventory(COMMS + "\nhead -c 1000000 /dev/zero", Duration.ofSeconds(30));
    assertThat(sizes(inventory)).containsExactly(0, 4, 7);
  }

  @Test
  void aSlowToolHoldsUpNeitherTheScanNorOtherPools() throws IOException {
    FakeHost files = new FakeHost(root.resolve("gate"));
    files.block("/dev/gate");
    Inventory inventory =
        inventory("read line < " + files.path("/dev/gate") + "\n" + COMMS, Duration.ofMillis(10));
    assertThat(sizes(inventory)).containsExactly(0, 0, 7);
    assertThat(inventory.refresh().pools().get(1).shortfall())
        .contains("ddptool has not answered yet");
    Files.writeString(files.path("/dev/gate"), "go\n");
    await()
        .pollInSameThread()
        .until(() -> {
          clock.advance(Duration.ofSeconds(1));
          return sizes(inventory).equals(List.of(0, 4, 7));
        });
  }

  private static List<Integer> sizes(Inventory inventory) {
    return inventory.refresh().pools().stream()
        .map(found -> found.devices().healthyCount())
        .toList();
  }

  private void tool(String script) throws IOException {
    AtomicFiles.replace(
        root.resolve("bin/ddptool"), "#!/bin/sh\n" + script + "\n", "rwx------", false);
  }

  private Inventory inventory(String script, Duration timeout) throws IOException {
    if (!script.isEmpty()) {
      tool(script);
    }
    reader = new Host(Configs.host(root.resolve("host")).root(), clock, Duration.ofSeconds(5));
    Path config =
        Files.writeString(
            root.resolve("c.json"),
            file(
                pool("os", "{'ddpProfiles':['ICE OS Default Package']}"),
                pool("comms", "{'ddpProfiles':['ICE COMMS Package']}"),
                pool("rest", "{}")));
    Family family =
        new SriovFamily(
            FamilyOptions.DEFAULTS, new DdpTool(root.resolve("bin").toString(), clock, timeout));
    return new Inventory(
        new ConfiguredPools(
                new ConfigSource(List.of(config), List.of()),
                new ConfigLoader(List.of(family)),
                reader,
                _ -> Storage.NONE,
                clock)
            .parts(),
        AllocatedDevices.NONE,
        () -> true,
        _ -> Storage.NONE,
        clock);
  }
}
