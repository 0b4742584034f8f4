package dev.holdfast.plugin.pinning;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.family.cpu.GrantedCpus;
import dev.holdfast.plugin.nri.CpuSettings;
import dev.holdfast.plugin.nri.NriPlugin;
import dev.holdfast.plugin.nri.RuntimeContainer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the runtime's calls. The threads of up to three connections share it. */
final class PinRules implements NriPlugin.Handler {
  private static final Logger LOG = LoggerFactory.getLogger(PinRules.class);

  /** What the last Synchronize found. */
  record Round(
      Map<String, CpuSettings> changes,
      Set<String> changedWhileStarting,
      List<String> pinnedLate,
      Optional<String> fault) {
    static final Round NONE = new Round(Map.of(), Set.of(), List.of(), Optional.empty());
  }

  /** Hears of a container that a call has left wrong, and that Synchronize should look at. */
  interface Listener {
    void requestSynchronize();

    /** Something else has given it another cpuset. */
    void pinnedByAnother(String what);
  }

  private final Path pluginDir;
  private final Supplier<Optional<CpuLayout>> layout;
  private final BooleanSupplier serving;
  private final Listener listener;
  private volatile Round last = Round.NONE;

  PinRules(
      Path pluginDir,
      Supplier<Optional<CpuLayout>> layout,
      BooleanSupplier serving,
      Listener listener) {
    this.pluginDir = pluginDir;
    this.layout = layout;
    this.serving = serving;
    this.listener = listener;
  }

  Round lastRound() {
    return last;
  }

  @Override
  public RuntimeContainer.Filter filter() {
    return Grants.FILTER;
  }

  /** Two plugins that both set a cpuset fail the container, as two pods would in an upgrade. */
  @Override
  public CpuSettings create(RuntimeContainer container) throws NriPlugin.Refusal {
    Optional<CpuLayout> cpus = layout.get();
    Optional<GrantedCpus> granted = grantedTo(container);
    if (cpus.isEmpty() || granted.isEmpty()) {
      return CpuSettings.NONE;
    }
    if (cpus.get().hasLostExclusiveCpus(granted.get())) {
      throw new NriPlugin.Refusal(
          "each of its exclusive CPUs is offline ("
              + granted.get().exclusive()
              + "); bring them online, or delete the pod");
    }
    CpuSettings change = cpus.get().change(granted.get(), container.cpu());
    if (container.cpu().cpus().isEmpty()) {
      return change;
    }
    if (!change.cpus().isEmpty()) {
      reportOther(container, container.cpu());
    } else if (change.quota() > 0) {
      listener.requestSynchronize();
    }
    return CpuSettings.NONE;
  }

  /** An update keeps the cpuset and the quota that it does not name. */
  @Override
  public CpuSettings update(RuntimeContainer container, CpuSettings requested) {
    CpuSettings change =
        layout
            .get()
            .filter(_ -> serving.getAsBoolean())
            .flatMap(cpus -> grantedTo(container).map(granted -> cpus.change(granted, requested)))
            .orElse(CpuSettings.NONE);
    String cpuset = requested.cpus().isEmpty() ? "" : change.cpus();
    if (!cpuset.isEmpty()) {
      reportOther(container, requested);
    }
    return requested.quota() == 0
        ? new CpuSettings(cpuset, 0, 0)
        : new CpuSettings(cpuset, change.quota(), change.period());
  }

  /** Changes only what differs, because a new cpuset erases the affinity that a process has set. */
  @Override
  public Map<String, CpuSettings> synchronize(List<RuntimeContainer> containers) {
    last = layout.get().map(cpus -> repair(containers, cpus, last)).orElse(Round.NONE);
    return last.changes();
  }

  private Round repair(List<RuntimeContainer> containers, CpuLayout cpus, Round before) {
    Grants grants = new Grants(pluginDir);
    Map<String, CpuSettings> changes = new LinkedHashMap<>();
    Set<String> starting = new HashSet<>();
    List<String> late = new ArrayList<>();
    List<String> faults = new ArrayList<>();
    for (RuntimeContainer container : containers) {
      try {
        GrantedCpus granted = grants.of(container);
        // A change to a container that is just starting can reach its spec and miss its cgroup, so
        // that change is sent once more.
        boolean repeat = before.changedWhileStarting().contains(container.id());
        CpuSettings current = container.cpu();
        CpuSettings change =
            cpus.change(
                granted, repeat ? new CpuSettings("", current.quota(), current.period()) : current);
        if (change.equals(CpuSettings.NONE)) {
          continue;
        }
        changes.put(container.id(), change);
        if (!container.started()) {
          starting.add(container.id());
        }
        if (!repeat && change.equals(before.changes().get(container.id()))) {
          faults.add(
              "the runtime has not applied the CPUs of the container "
                  + container.label()
                  + "; see its log");
        } else if (current.cpus().isEmpty() && !granted.equals(GrantedCpus.NONE)) {
          late.add(container.label());
        }
      } catch (IOException e) {
        faults.add(unknown(container, e));
      }
    }
    if (!changes.isEmpty()) {
      LOG.info(
          "Setting the CPUs of {}, of {}",
          Text.count(changes.size(), "existing container"),
          containers.size());
    }
    return new Round(
        changes,
        starting,
        late,
        faults.stream()
            .findFirst()
            .map(first ->
                first + (faults.size() == 1 ? "" : " (and " + (faults.size() - 1) + " more)")));
  }

  private Optional<GrantedCpus> grantedTo(RuntimeContainer container) {
    try {
      return Optional.of(new Grants(pluginDir).of(container));
    } catch (IOException e) {
      LOG.warn("{}", unknown(container, e));
      listener.requestSynchronize();
      return Optional.empty();
    }
  }

  private void reportOther(RuntimeContainer container, CpuSettings theirs) {
    listener.pinnedByAnother(
        "something else gave the container "
            + container.label()
            + " the CPUs "
            + Text.quote(theirs.cpus())
            + "; set the kubelet's cpuManagerPolicy to none, and remove other NRI plugins that"
            + " pin");
  }

  private static String unknown(RuntimeContainer container, IOException e) {
    return "the CPUs of the container "
        + container.label()
        + " are not known, because the kubelet's checkpoint cannot be read ("
        + Text.cause(e)
        + ")";
  }
}
