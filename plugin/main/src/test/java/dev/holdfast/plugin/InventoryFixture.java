package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.core.inventory.Inventory;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.ownership.AllocatedDevices;
import dev.holdfast.plugin.core.ownership.Held;
import dev.holdfast.plugin.discovery.ConfiguredPools;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.settings.Families;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * An inventory over a stand-in host, a config directory and a state directory, with time under the
 * test's control.
 */
public final class InventoryFixture implements AutoCloseable {
  public final FakeHost host;
  public final ManualClock clock = new ManualClock();

  /** The kubelet's checkpoint. A pod's UID is its name. */
  public final List<Held> holdings = new ArrayList<>();

  /** The pods that the checkpoint still has, and pod-resources no longer lists. */
  public final Set<String> ended = new HashSet<>();

  public int listCalls;
  public final Path configDir;
  public final Path stateDir;

  public boolean kubeletAnswers = true;
  public Optional<String> nodeName = Optional.empty();
  public Inventory inventory;
  public Snapshot snapshot;

  /** Runs once, after the next scan's discovery and before its look at the device nodes. */
  public Runnable duringScan = () -> {};

  private Host reader;
  private StateDirectory state;

  public InventoryFixture(Path root) {
    host = FakeHost.standard(root.resolve("host"), 4);
    configDir = Unchecked.get(() -> Files.createDirectories(root.resolve("config")));
    stateDir = root.resolve("state");
  }

  public void write(String name, String text) {
    Unchecked.run(() -> AtomicFiles.replace(configDir.resolve(name), text, "rw-r--r--", false));
  }

  /** Starts as a new process does, with nothing kept but the state directory. */
  public void start() {
    close();
    state = new StateDirectory(stateDir);
    reader = new Host(host.root(), clock, Duration.ofSeconds(2));
    inventory =
        new Inventory(
            new ConfiguredPools(
                    new ConfigSource(List.of(configDir), List.of()).forNode(nodeName),
                    Families.loader(FamilyOptions.DEFAULTS),
                    reader,
                    state::open,
                    clock)
                .parts(),
            new Kubelet(),
            () -> true,
            state::open,
            clock);
    scan();
  }

  public void scan() {
    snapshot = inventory.refresh();
    inventory.save();
    var _ = state.flush();
  }

  /** Lets time pass, with scans at the moments that the inventory asks for. */
  public void pass(Duration duration) {
    Instant end = clock.instant().plus(duration);
    while (!clock.instant().plus(inventory.config().nextScan()).isAfter(end)) {
      clock.advance(inventory.config().nextScan());
      scan();
    }
    clock.advance(Duration.between(clock.instant(), end));
  }

  /** Lets the five seconds pass within which any change must show. */
  public void settle() {
    pass(Duration.ofSeconds(5));
  }

  /** Admits a pod, and stores the answer as the kubelet does. */
  @CanIgnoreReturnValue
  public ContainerAllocation hold(String pod, String resource, String... ids) {
    ContainerAllocation answer = Unchecked.get(() -> pool(resource).allocate(List.of(ids)));
    hold(pod, resource, answer, ids);
    return answer;
  }

  /** Stores an answer that another program has given. */
  public void hold(String pod, String resource, ContainerAllocation answer, String... ids) {
    holdings.add(
        new Held(
            pod,
            "main",
            resource,
            List.of(ids),
            answer.devices(),
            Families.grantsIn(answer.envs())));
  }

  public void release(String pod) {
    holdings.removeIf(held -> held.podUid().equals(pod));
  }

  public List<String> resources() {
    return snapshot.pools().stream().map(pool -> pool.name().toString()).toList();
  }

  public Pool pool(String name) {
    assertThat(resources()).as("resources, with %s", snapshot.problems()).contains(name);
    return snapshot.pools().get(resources().indexOf(name));
  }

  public List<String> healthy(String name) {
    return pool(name).devices().list().stream().filter(Device::healthy).map(Device::id).toList();
  }

  public List<String> unhealthy(String name) {
    return pool(name).devices().list().stream()
        .filter(device -> !device.healthy())
        .map(Device::id)
        .toList();
  }

  public List<String> problems() {
    return snapshot.problems().stream().map(Problem::message).toList();
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }

  private final class Kubelet implements AllocatedDevices {
    @Override
    public List<Held> held() throws IOException {
      Runnable change = duringScan;
      duringScan = () -> {};
      change.run();
      if (!kubeletAnswers) {
        throw new IOException("no answer");
      }
      return List.copyOf(holdings);
    }

    @Override
    public Map<String, Set<String>> listed(Set<String> ids) {
      return Map.of();
    }

    @Override
    public List<PodDevices> named() {
      listCalls++;
      return holdings.stream()
          .filter(held -> !ended.contains(held.podUid()))
          .map(held -> new PodDevices(held.resource(), held.ids(), held.podUid(), held.container()))
          .toList();
    }
  }
}
