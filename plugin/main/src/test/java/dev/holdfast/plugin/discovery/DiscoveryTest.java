package dev.holdfast.plugin.discovery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.text.Json;
import dev.holdfast.plugin.config.ConfigText;
import dev.holdfast.plugin.config.Plan;
import dev.holdfast.plugin.config.PoolVersion;
import dev.holdfast.plugin.core.api.Config;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.family.NodeSelector;
import dev.holdfast.plugin.family.Observation;
import dev.holdfast.plugin.family.PoolDefinition;
import dev.holdfast.plugin.family.Scan;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.settings.Families;
import dev.holdfast.plugin.syntax.Field;
import dev.holdfast.plugin.syntax.Problems;
import dev.holdfast.plugin.syntax.Syntax;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.RdmaConfigs;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Discovery is a function of its input: only what the scanner takes from it has an effect. */
class DiscoveryTest {
  private static final String SRIOV =
      """
      {"resourceList": [
        {"resourceName": "a", "linkHealth": true, "selectors": {"pfNames": ["ens1f0#0-1"]}},
        {"resourceName": "b", "linkHealth": true, "selectors": {"vendors": ["8086"]}}]}
      """;
  private static final String RDMA =
      RdmaConfigs.file(RdmaConfigs.withLinkHealth(RdmaConfigs.pool("a", 2, "ens25np0")));
  private static final String CPU =
      "{\"pools\": {\"exclusive\": {\"cpus\": \"2-3\"}, \"shared\": {\"cpus\": \"1\"}}}";

  /** These would take the other pools' VFs, annotation keys and warning, and name more ports. */
  private static final String GREEDY_SRIOV =
      """
      {"resourceList": [
        {"resourceName": "greedy", "linkHealth": true, "selectors": [{"pfNames": ["ens24np0"]}, {}]}]}
      """;

  private static final String GREEDY_RDMA =
      RdmaConfigs.file(RdmaConfigs.withLinkHealth(RdmaConfigs.pool("greedy", 2, "ens30np0")));

  @TempDir Path root;

  @Test
  void discoveringTwiceFromOneInputGivesEqualPools() {
    List<Object> first = new ArrayList<>();
    List<Object> second = new ArrayList<>();
    var _ =
        run(
            "twice",
            (definition, scan) -> {
              first.add(contents(definition.discover(scan)));
              second.add(contents(definition.discover(scan)));
            });
    assertThat(second).isNotEmpty().isEqualTo(first);
  }

  @Test
  void aDiscoveryWhoseResultIsDroppedChangesNoLaterResult() {
    List<PoolDefinition> greedy = read(GREEDY_SRIOV, GREEDY_RDMA);
    List<Object> undisturbed = run("node", (_, _) -> {});
    Trees.delete(root.resolve("node"));
    List<Object> disturbed =
        run(
            "node",
            (definition, scan) -> {
              greedy.forEach(other ->
                  assertThat(other.discover(scan).attached(Observation.class)).isNotEmpty());
              var _ = definition.discover(scan);
            });
    assertThat(disturbed).isEqualTo(undisturbed);
  }

  /** Scans a host while it changes, and returns every scan's pools and the stored state. */
  private List<Object> run(String node, BiConsumer<PoolDefinition, Scan> beforeEachDiscovery) {
    FakeHost host = FakeHost.standard(root.resolve(node).resolve("host"), 4);
    host.remove("/proc");
    FakePciFunction pf = host.function("0000:d8:00.0");
    List<Runnable> changes =
        List.of(
            () -> {},
            () -> pf.carrier("ens1f0", false),
            () -> pf.rename("ens1f0", "renamed0"),
            () -> host.function("0000:d8:01.0").bind("vfio-pci"));
    List<PoolDefinition> definitions =
        read(SRIOV, RDMA, CPU).stream()
            .<PoolDefinition>map(definition -> new Intercepted(definition, beforeEachDiscovery))
            .toList();
    ManualClock clock = new ManualClock();
    StateDirectory state = new StateDirectory(root.resolve(node).resolve("state"));
    List<Object> results = new ArrayList<>();
    try (Host reader = new Host(host.root(), clock, Duration.ofSeconds(30))) {
      Plan plan = plan(definitions);
      HostScanner scanner =
          new HostScanner(reader, new LastGoodPools(Storage.NONE), () -> plan, clock);
      Inventory inventory =
          new Inventory(
              new Parts(scanner, Config.NONE, scanner, List.of()),
              AllocatedDevices.NONE,
              () -> true,
              state::open,
              clock);
      for (Runnable change : changes) {
        change.run();
        for (int i = 0; i < 3; i++) {
          clock.advance(Scanner.INTERVAL);
          inventory.refresh().pools().forEach(pool -> results.add(contents(pool)));
        }
      }
      inventory.save();
    }
    var _ = state.flush();
    results.add(Json.compact(state.open("hardware.json").read().get("interfaces").textFields()));
    return results;
  }

  /** Everything in a pool, with what its allocator answers in place of the allocator. */
  private static List<Object> contents(Pool pool) {
    List<String> ids = pool.devices().list().stream().map(Device::id).limit(1).toList();
    return List.of(
        pool.name(),
        List.copyOf(pool.devices().list()),
        pool.report(),
        pool.grants(),
        pool.attached(Observation.class),
        Unchecked.get(() -> pool.allocator().answer(ids)));
  }

  private List<PoolDefinition> read(String... files) {
    FamilyOptions options =
        new FamilyOptions(
            Optional.empty(),
            Optional.empty(),
            Optional.of(root.resolve("cdi")),
            root.resolve("devinfo"),
            false,
            false);
    List<PoolDefinition> definitions = new ArrayList<>();
    for (String text : files) {
      Field top =
          Field.root(Unchecked.get(() -> Syntax.parse("c.json", text)).getFirst(), new Problems());
      Families.loader(options).families().stream()
          .filter(family -> text.contains('"' + family.key() + '"'))
          .forEach(family -> definitions.addAll(family.read("c.json", top).pools()));
      assertThat(top.hasErrors()).isFalse();
    }
    return definitions;
  }

  private record Intercepted(PoolDefinition real, BiConsumer<PoolDefinition, Scan> before)
      implements PoolDefinition {
    @Override
    public ResourceName name() {
      return real.name();
    }

    @Override
    public Location location() {
      return real.location();
    }

    @Override
    public String fingerprint() {
      return real.fingerprint();
    }

    @Override
    public Pool discover(Scan scan) {
      before.accept(real, scan);
      return real.discover(scan);
    }
  }

  private static Plan plan(List<PoolDefinition> definitions) {
    ConfigText file = new ConfigText("a.json", "", List.of());
    return new Plan(
        definitions.stream()
            .map(pool -> new PoolVersion(pool, file, NodeSelector.NONE, Set.of()))
            .toList(),
        List.of(),
        List.of(),
        List.of(),
        Optional.empty(),
        false,
        List.of("other.json"),
        List.of(),
        Optional.empty(),
        Map.of());
  }
}
