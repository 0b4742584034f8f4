package dev.holdfast.simulation;

import dev.holdfast.common.files.Directories;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.settings.Families;
import dev.holdfast.simulation.ConfigMapModel.Slip;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.Trees;
import dev.holdfast.testkit.Unchecked;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Edits a node's config files at random, on purpose and by mistake, and checks after every scan
 * that no count falls unless the config or the hardware says so. It runs the production {@link
 * Inventory}, from the choice of files to the discovery of all four families.
 */
public final class ConfigSimulation extends SeededNode {
  private enum Step {
    RESIZE,
    MOVE_VF,
    RELABEL,
    REPLUG,
    SLIP,
    SLIP_WITH_UPGRADE,
    SLIP_WITH_RESTART,
    CORRECT,
    CONFIRM,
    RESTART
  }

  private static final int STEPS = 25;
  private static final Duration SETTLE = Duration.ofSeconds(8);

  private final long seed;
  private final Path configDir;
  private final FakeHost hardware;
  private final Host host;
  private final ConfigMapModel model = new ConfigMapModel();
  private final Map<String, String> disk = new HashMap<>();

  /** By resource, the count that it has had and that nobody has asked to lower. */
  private final Map<String, Integer> floors = new HashMap<>();

  private Inventory inventory;
  private boolean serialPlugged = true;

  private ConfigSimulation(long seed, Flaw flaw, Path root) {
    super(seed, flaw);
    this.seed = seed;
    configDir = Unchecked.get(() -> Files.createDirectory(root.resolve("config")));
    hardware = FakeHost.standard(root.resolve("host"), 4);
    hardware.node(ConfigMapModel.SERIAL_NODE);
    host = new Host(hardware.root(), time, Duration.ofMinutes(1));
    inventory = newInventory(configDir, host, new SimState(disk, () -> false, flaw), time);
  }

  /** Throws if a rule is broken. */
  public static void run(long seed, Flaw flaw) {
    Path root = Unchecked.get(() -> Files.createTempDirectory("holdfast-simulation"));
    ConfigSimulation node = new ConfigSimulation(seed, flaw, root);
    try (Host _ = node.host) {
      node.settle();
      for (int i = 0; i < STEPS; i++) {
        node.take(node.pick(List.of(Step.values())));
        node.trace("meant " + node.model.meant() + ", with the slips " + node.model.slips);
        node.settle();
      }
    } finally {
      Trees.delete(root);
    }
  }

  @Override
  String name() {
    return "config seed " + seed + " with " + model.slips;
  }

  private void take(Step step) {
    trace(step.toString());
    switch (step) {
      case RESIZE -> {
        model.slots = random.nextInt(0, 9);
        model.cpus = random.nextInt(0, 5);
        model.copies = random.nextInt(1, 5);
      }
      case MOVE_VF -> model.vfIsLeft = !model.vfIsLeft;
      case RELABEL -> model.labelled = !model.labelled;
      case REPLUG -> replug();
      case SLIP -> slip();
      case SLIP_WITH_UPGRADE -> {
        // The released version has no such file, and judges nothing whose hardware is away.
        if (model.slips.isEmpty() && serialPlugged) {
          disk.remove("last-good.json");
        }
        slip();
        restart();
      }
      case SLIP_WITH_RESTART -> {
        slip();
        restart();
      }
      case CORRECT -> model.slips.clear();
      case CONFIRM -> confirm();
      case RESTART -> restart();
    }
  }

  private void slip() {
    model.slips.add(pick(List.of(Slip.values())));
  }

  private void replug() {
    serialPlugged = !serialPlugged;
    if (serialPlugged) {
      hardware.node(ConfigMapModel.SERIAL_NODE);
    } else {
      hardware.remove(ConfigMapModel.SERIAL_NODE);
    }
  }

  private void confirm() {
    for (Slip slip : model.slips) {
      slip.takes.forEach(resource -> floors.put(resource, 0));
      slip.takes.forEach(inventory.config()::confirmLoss);
    }
  }

  private void restart() {
    if (flaw == Flaw.FORGETS_LAST_GOOD) {
      disk.remove("last-good.json");
    }
    inventory = newInventory(configDir, host, new SimState(disk, () -> false, flaw), time);
  }

  private void settle() {
    writeFiles();
    inventory.config().setLabels(model.labels());
    inventory.config().reload();
    model.meant().forEach((resource, count) -> floors.merge(resource, count, Math::min));
    Instant end = time.instant().plus(SETTLE);
    Snapshot snapshot = scan();
    while (time.instant().isBefore(end)) {
      time.advance(Scanner.INTERVAL);
      snapshot = scan();
    }
    checkAtRest(snapshot);
  }

  private Snapshot scan() {
    Snapshot snapshot = inventory.refresh();
    inventory.save();
    floors.forEach((resource, floor) ->
        require(
            !isPresent(resource) || count(snapshot, resource) >= floor,
            "the count of %s fell from %d by accident: %s"
                .formatted(resource, floor, snapshot.problems())));
    return snapshot;
  }

  private void checkAtRest(Snapshot snapshot) {
    boolean rejected = snapshot.problems().stream().anyMatch(Problem::isError);
    model
        .meant()
        .forEach((resource, meant) -> {
          if (isPresent(resource)) {
            int count = count(snapshot, resource);
            boolean slipped = model.slips.stream().anyMatch(slip -> slip.takes.contains(resource));
            require(
                !model.slips.isEmpty() || count == meant,
                resource + " has " + count + " and not the " + meant + " of its config");
            require(
                !slipped || count == 0 || rejected || model.slips.contains(Slip.SECOND_FILE),
                resource + " was kept with no error");
            floors.put(resource, count);
          }
        });
    require(
        !model.slips.isEmpty() || !rejected, "a right config was rejected: " + snapshot.problems());
  }

  private boolean isPresent(String resource) {
    return serialPlugged || !resource.equals(ConfigMapModel.SERIAL);
  }

  private void writeFiles() {
    Unchecked.run(() -> {
      Directories.names(configDir).forEach(name -> Trees.delete(configDir.resolve(name)));
      for (Map.Entry<String, String> file : model.files().entrySet()) {
        Files.writeString(configDir.resolve(file.getKey()), file.getValue());
      }
    });
  }

  private static int count(Snapshot snapshot, String resource) {
    return snapshot.pools().stream()
        .filter(pool -> pool.name().toString().equals(resource))
        .mapToInt(pool -> pool.devices().healthyCount())
        .sum();
  }

  private static Inventory newInventory(
      Path configDir, Host host, SimState state, InstantSource clock) {
    return new Inventory(
        new ConfiguredPools(
                new ConfigSource(List.of(configDir), List.of())
                    .forNode(Optional.of(ConfigMapModel.NODE)),
                Families.loader(FamilyOptions.DEFAULTS),
                host,
                state::open,
                clock)
            .parts(),
        AllocatedDevices.NONE,
        () -> true,
        state::open,
        clock);
  }
}
