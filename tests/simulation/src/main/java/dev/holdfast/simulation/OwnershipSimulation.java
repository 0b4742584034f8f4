package dev.holdfast.simulation;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.DeviceNode;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.core.ownership.DeviceOwners;
import dev.holdfast.plugin.core.ownership.Held;
import dev.holdfast.plugin.core.ownership.Verdict;
import dev.holdfast.plugin.settings.Families;
import dev.holdfast.simulation.ModelPool.Family;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Renumbers and replugs devices, and adds, renames and overlaps pools of all four families, while
 * pods come, crash and go. It runs the production {@link DeviceOwners}, and judges by the model's
 * own containers. Any step can come before the scan that would have seen the last one.
 */
public final class OwnershipSimulation extends SeededNode implements AllocatedDevices {
  private enum Fault {
    RENUMBER_VERBS,
    RENUMBER_GROUPS,
    JOIN_GROUPS,
    REPLUG,
    ADD_POOL,
    RENAME_POOL,
    REMOVE_POOL,
    RESTART_PLUGIN,
    BREAK_OR_MEND_CHECKPOINT
  }

  private static final int STEPS = 30;
  private static final List<String> CPUS = List.of("CPU 1", "CPU 2", "CPU 3");

  private static final class Container {
    final Held held;
    final Family family;

    /** The nodes and CPUs that it has, and those of them that it was given alone. */
    final Set<String> hardware;

    final Set<String> alone;

    /** By node, the devices that it stands for; null until the plugin can know them. */
    @Nullable Map<String, Set<String>> meant;

    /** The state of the host by which its answer was made. */
    int hostChanges;

    boolean recorded;
    boolean ended;

    Container(Held held, Family family, Set<String> hardware, Set<String> alone) {
      this.held = held;
      this.family = family;
      this.hardware = hardware;
      this.alone = alone;
    }
  }

  private final long seed;
  private final ModelHardware host = new ModelHardware();
  private final List<ModelPool> config = new ArrayList<>();

  private final SimState state = new SimState(new HashMap<>(), () -> false, Flaw.NONE);
  private final Storage file = state.open("hardware.json");
  private final List<Container> inMemory = new ArrayList<>();
  private final Map<String, Pool> offered = new TreeMap<>();
  private final Map<String, StartCheck> checks = new HashMap<>();
  private final Set<String> sharedNodes = new HashSet<>();
  private List<ModelPool> serving = List.of();
  private List<Held> checkpoint = List.of();

  /** The answers that this run of the plugin has read. */
  private List<Held> seen = List.of();

  private DeviceOwners owners;

  private boolean readable = true;
  private int hostChanges;
  private int hostChangesScanned;
  private int names;

  private OwnershipSimulation(long seed, Flaw flaw) {
    super(seed, flaw);
    this.seed = seed;
    owners = new DeviceOwners(this, () -> true, state::open);
  }

  /** Throws if a rule is broken. */
  public static void run(long seed, Flaw flaw) {
    OwnershipSimulation node = new OwnershipSimulation(seed, flaw);
    IntStream.range(0, 4).forEach(_ -> node.config.add(node.newPool()));
    node.scan();
    for (int i = 0; i < STEPS; i++) {
      node.step();
    }
    node.checkAtRest();
  }

  @Override
  String name() {
    return "ownership seed " + seed;
  }

  @Override
  public List<Held> held() throws IOException {
    if (!readable) {
      throw new IOException("damaged");
    }
    return checkpoint;
  }

  @Override
  public Map<String, Set<String>> listed(Set<String> ids) {
    return Map.of();
  }

  @Override
  public List<PodDevices> named() {
    inMemory.removeIf(container -> container.ended);
    return inMemory.stream()
        .map(container -> container.held)
        .map(held -> new PodDevices(held.resource(), held.ids(), held.podUid(), held.container()))
        .toList();
  }

  private void step() {
    switch (random.nextInt(8)) {
      case 0, 1, 2 -> admit();
      case 3 -> running().skip(random.nextInt(3)).findFirst().ifPresent(this::end);
      case 4 -> running().forEach(this::restart);
      default -> inject(pick(List.of(Fault.values())));
    }
    if (random.nextBoolean()) {
      scan();
    }
  }

  private void inject(Fault fault) {
    switch (fault) {
      case RENUMBER_VERBS ->
          host.swap(pick(ModelHardware.rdmaDevices()), pick(ModelHardware.rdmaDevices()));
      case RENUMBER_GROUPS -> host.swap(pick(ModelHardware.VFIO_VFS), pick(ModelHardware.VFIO_VFS));
      case JOIN_GROUPS ->
          host.nodes.put(pick(ModelHardware.VFIO_VFS), ModelHardware.VFIO + random.nextInt(5));
      case REPLUG -> host.replug(pick(ModelHardware.SERIAL_PORTS));
      case ADD_POOL -> config.add(random.nextInt(config.size() + 1), newPool());
      case RENAME_POOL -> {
        int index = random.nextInt(config.size());
        config.set(
            index,
            new ModelPool(
                "x.io/p" + names++, config.get(index).family(), config.get(index).parts()));
      }
      case REMOVE_POOL -> config.remove(config.size() > 1 ? pick(config) : null);
      case RESTART_PLUGIN -> startPlugin();
      case BREAK_OR_MEND_CHECKPOINT -> readable = !readable || random.nextBoolean();
    }
    hostChanges += fault.compareTo(Fault.REPLUG) <= 0 ? 1 : 0;
    trace(fault.toString(), List.of(config, host.nodes, readable));
  }

  private ModelPool newPool() {
    Family family = pick(List.of(Family.values()));
    List<String> choices =
        switch (family) {
          case SRIOV ->
              Stream.of(ModelHardware.VFIO_VFS, ModelHardware.RDMA_VFS, List.of("pf1"))
                  .flatMap(List::stream)
                  .toList();
          case RDMA -> ModelHardware.rdmaDevices();
          case GENERIC, GENERIC_WITH_COUNT ->
              List.of(ModelHardware.VFIO, ModelHardware.VERBS, ModelHardware.SERIAL);
          case EXCLUSIVE_CPUS, SHARED_CPUS -> CPUS;
        };
    return new ModelPool(
        "x.io/p" + names++, family, choices.stream().filter(_ -> random.nextBoolean()).toList());
  }

  private void startPlugin() {

    owners = new DeviceOwners(this, () -> true, state::open);
    owners.load(file.read());
    seen = List.of();
    scan();
  }

  private void scan() {
    time.advance(Scanner.INTERVAL);
    Set<String> taken = new HashSet<>();
    List<Pool> wanted =
        config.stream().map(pool -> pool.discover(host, taken, Set.of(), flaw)).toList();
    int revision = owners.revision();
    DeviceOwners.Decision decision = owners.decide(wanted, _ -> "", host::targets, time.instant());
    owners.save();
    if (revision != owners.revision()) {
      file.write(owners.toJson());
    }
    serving = List.copyOf(config);
    offered.clear();
    checks.clear();
    sharedNodes.clear();
    for (int i = 0; i < wanted.size(); i++) {
      ModelPool pool = config.get(i);
      Verdict verdict = decision.on(wanted.get(i).name());
      Set<String> excluded = verdict.poolWide().keySet();
      offered.put(
          pool.name(),
          verdict.applyTo(
              excluded.isEmpty() ? wanted.get(i) : pool.discover(host, taken, excluded, flaw)));
      checks.put(pool.name(), verdict.startCheck());
      if (pool.family() == Family.RDMA || pool.family() == Family.GENERIC_WITH_COUNT) {
        sharedNodes.addAll(pool.nodes(host));
      }
    }
    decision.withdrawn().forEach((name, check) -> checks.put(name.toString(), check));
    for (Container container : inMemory) {
      container.recorded |= readable && offered.containsKey(container.held.resource());
      // The plugin learns what a shared or generic answer stands for when it first reads it.
      if (container.meant == null && readable && offered.containsKey(container.held.resource())) {
        container.meant =
            container.hostChanges == hostChanges ? devicesBehind(container.held) : Map.of();
      }
    }
    hostChangesScanned = hostChanges;
    seen = readable ? checkpoint : seen;
    if (decision.report().wantsRewrite()) {
      writeCheckpoint();
    }
    trace("a scan");
  }

  private void admit() {
    inMemory.removeIf(container -> container.ended);
    ModelPool model = pick(serving);
    Pool pool = requireNonNull(offered.get(model.name()));
    List<String> free =
        pool.devices().list().stream()
            .filter(Device::healthy)
            .map(Device::id)
            .filter(
                id -> running().noneMatch(other -> other.held.hasAny(model.name(), List.of(id))))
            .toList();
    if (free.isEmpty()) {
      return;
    }
    List<String> ids =
        Stream.of(pick(free), pick(free)).limit(random.nextInt(1, 3)).distinct().toList();
    try {
      start(model, ids, pool.allocate(ids));
    } catch (IOException e) {
      trace("refused: " + e.getMessage());
    }
  }

  private void start(ModelPool pool, List<String> ids, ContainerAllocation answer) {
    List<Grant> named = new ArrayList<>(Families.grantsIn(answer.envs()));
    Set<String> hardware = new HashSet<>();
    named.forEach(grant -> hardware.addAll(grant.hardware()));
    answer.devices().forEach(node -> hardware.add(node.hostPath()));
    Set<String> alone = new HashSet<>(hardware);
    switch (pool.family()) {
      case SRIOV ->
          ids.forEach(id ->
              named.add(
                  new Grant(
                      id, Grant.Kind.FUNCTION, List.of(id), List.of(id, host.nodes.get(id)))));
      case GENERIC -> alone.removeAll(sharedNodes);
      case RDMA, GENERIC_WITH_COUNT, SHARED_CPUS -> alone.clear();
      case EXCLUSIVE_CPUS -> {}
    }
    Held held = new Held("pod" + names++, "main", pool.name(), ids, answer.devices(), named);
    Container container = new Container(held, pool.family(), hardware, alone);
    container.hostChanges = hostChangesScanned;
    trace("admitted", held);
    running()
        .forEach(other ->
            require(
                Collections.disjoint(alone, hardwareNow(other))
                    && Collections.disjoint(hardware, aloneNow(other)),
                "two running containers have the same exclusive hardware: " + other.held.podUid()));
    if (pool.family() == Family.SRIOV) {
      container.meant =
          ids.stream()
              .collect(
                  Collectors.groupingBy(
                      id -> requireNonNull(host.nodes.get(id)), Collectors.toSet()));
    }
    inMemory.add(container);
    writeCheckpoint();
  }

  /** Pinning keeps a container of a shared CPU pool on what that pool has now. */
  private Set<String> hardwareNow(Container container) {
    if (container.family != Family.SHARED_CPUS) {
      return container.hardware;
    }
    return Stream.ofNullable(offered.get(container.held.resource()))
        .flatMap(pool -> pool.grants().stream())
        .map(Grant::name)
        .filter(container.hardware::contains)
        .collect(Collectors.toSet());
  }

  /** A later config may share a generic node on purpose. */
  private Set<String> aloneNow(Container container) {
    return container.alone.stream()
        .filter(name -> container.family != Family.GENERIC || !sharedNodes.contains(name))
        .collect(Collectors.toSet());
  }

  private void end(Container container) {
    trace("ended " + container.held.podUid());
    container.ended = true;
  }

  /** Judged only where the plugin has seen the answer under its pool, and the host as it is. */
  private void restart(Container container) {
    StartCheck check = checks.getOrDefault(container.held.resource(), StartCheck.NONE);
    // That flaw's grants name no nodes, so no answer can be compared with them.
    if (flaw == Flaw.OWNS_BY_ADDRESS
        || container.meant == null
        || container.meant.isEmpty()
        || hostChangesScanned != hostChanges
        || !container.recorded
        || !seen.contains(container.held)) {
      return;
    }
    Set<String> own = new HashSet<>();
    container.meant.values().forEach(own::addAll);
    boolean starts = starts(check, container.held);
    require(
        !starts
            || devicesBehind(container.held).values().stream()
                .noneMatch(now -> Collections.disjoint(now, own)),
        "a container restarted with other hardware: " + container.held.podUid());
    require(
        starts || !devicesBehind(container.held).equals(container.meant),
        "a container whose hardware is unchanged was blocked: " + container.held.podUid());
  }

  private boolean starts(StartCheck check, Held held) {
    try {
      if (check.isRequired() && flaw != Flaw.NEVER_CHECKS_ANSWERS) {
        check.check().allowStart(held.ids());
      }
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private void checkAtRest() {
    running().forEach(this::end);
    readable = true;
    IntStream.range(0, 2).forEach(_ -> scan());
    time.advance(Duration.ofSeconds(10));
    IntStream.range(0, 4).forEach(_ -> scan());
    for (ModelPool pool : serving) {
      Pool found = requireNonNull(offered.get(pool.name()));
      require(
          found.selected().pending() == 0, "a free device is still withheld: " + found.shortfall());
      require(
          !requireNonNull(checks.get(pool.name())).isRequired(),
          "containers still need the plugin to start");
    }
  }

  private Map<String, Set<String>> devicesBehind(Held held) {
    return held.nodes().stream()
        .collect(Collectors.toMap(DeviceNode::hostPath, node -> host.behind(node.hostPath())));
  }

  private Stream<Container> running() {
    return List.copyOf(inMemory).stream().filter(container -> !container.ended);
  }

  private void writeCheckpoint() {
    checkpoint = inMemory.stream().map(container -> container.held).toList();
  }
}
