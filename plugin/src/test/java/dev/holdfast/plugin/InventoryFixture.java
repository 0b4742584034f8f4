package dev.holdfast.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.plugin.config.ConfigSource;
import dev.holdfast.plugin.family.FamilyOptions;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.inventory.AllocatedDevices.Held;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Snapshot;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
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
  public final List<PodDevices> holdings = new ArrayList<>();
  public final Path configDir;
  public final Path stateDir;

  public boolean kubeletAnswers = true;
  public Optional<String> nodeName = Optional.empty();
  public Inventory inventory;
  public Snapshot snapshot;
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
            new ConfigSource(List.of(configDir), List.of()).forNode(nodeName),
            Families.loader(FamilyOptions.DEFAULTS),
            reader,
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
    while (!clock.instant().plus(inventory.nextRefresh()).isAfter(end)) {
      clock.advance(inventory.nextRefresh());
      scan();
    }
    clock.advance(Duration.between(clock.instant(), end));
  }

  /** Lets the five seconds pass within which any change must show. */
  public void settle() {
    pass(Duration.ofSeconds(5));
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
      if (!kubeletAnswers) {
        throw new IOException("no answer");
      }
      return holdings.stream()
          .map(holding ->
              new Held(holding.resource(), holding.ids(), Set.copyOf(holding.ids()), "uid"))
          .toList();
    }

    @Override
    public Map<String, Set<String>> listed(Set<String> ids) {
      return Map.of();
    }

    @Override
    public List<PodDevices> named() {
      return holdings;
    }
  }
}
