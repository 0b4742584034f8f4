package dev.holdfast.e2e.soak;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.time.Durations;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Helm;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.FakePciFunction;
import dev.holdfast.testkit.OtherPlugin;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Seeded faults on the lab node. One that does not apply, such as a cut with no stream, is not
 * counted.
 */
final class RandomFaults {
  /**
   * {@code weight} is how often it comes. Those that end a process come only in part of the run.
   */
  enum Kind {
    CUT_STREAMS(14),
    DELETE_SOCKETS(7),
    DISPLACE(10),
    STALL_KUBELET(5),
    STALL_PLUGIN(5),
    STOP_KUBELET(3),
    KILL_KUBELET(3),
    KILL_APISERVER(1),
    RESIZE(4),
    TYPO(4),
    WRONG_SELECTOR(3),
    LOSE_CONFIG(2),
    LINK_DOWN(4),
    FLAP_LINK(1),
    UNPLUG_ADAPTER(3),
    UNPLUG_VF(3),
    PAUSE(2),
    REFUSE_EVENTS(2),
    MOVE_DEVICES(6),
    MOVE_FROM_INIT_CONTAINER(4),
    FULL_STATE_DIRECTORY(4),
    SECOND_RELEASE(3),
    RENUMBER_UVERBS(5),
    RENUMBER_VFIO(5),
    REPLUG(5),
    JOIN_IOMMU_GROUPS(4),
    OVERLAP_RDMA(5),
    OVERLAP_GENERIC(5),
    OVERLAP_CPUS(5),
    RENAME_POOLS(4),
    KILL_PLUGIN(8),
    KILL_WATCHDOG(4),
    FREEZE_PLUGIN(3),
    REBOOT(3),
    ROLL_OUT(3),
    BAD_ROLLOUT(5);

    private final int weight;

    Kind(int weight) {
      this.weight = weight;
    }

    boolean endsAProcess() {
      return compareTo(KILL_PLUGIN) >= 0;
    }

    boolean isContest() {
      return !Contests.heldFor(this).isEmpty();
    }
  }

  private final Lab lab;
  private final Random random;
  private final SoakConfig config;
  private final FrozenPlugins frozen;
  private final Contests contests;
  private final Set<Kind> kinds;
  private final Holdfast holdfast;
  private final Faults faults;
  private final Map<Kind, Integer> struck = new EnumMap<>(Kind.class);
  private final Map<Kind, Runnable> corrections = new EnumMap<>(Kind.class);
  private int linkLosses;

  RandomFaults(
      Lab lab,
      Random random,
      SoakConfig config,
      FrozenPlugins frozen,
      Contests contests,
      Set<Kind> kinds) {
    this.lab = lab;
    this.random = random;
    this.config = config;
    this.frozen = frozen;
    this.contests = contests;
    this.kinds = kinds;
    holdfast = new Holdfast(lab);
    faults = new Faults(lab);
  }

  Map<Kind, Integer> struck() {
    return Collections.unmodifiableMap(struck);
  }

  int crashesAndChanges() {
    Set<Kind> counted =
        EnumSet.of(
            Kind.KILL_KUBELET,
            Kind.KILL_APISERVER,
            Kind.KILL_PLUGIN,
            Kind.KILL_WATCHDOG,
            Kind.REBOOT,
            Kind.ROLL_OUT,
            Kind.BAD_ROLLOUT,
            Kind.SECOND_RELEASE,
            Kind.RESIZE,
            Kind.TYPO,
            Kind.WRONG_SELECTOR,
            Kind.LOSE_CONFIG,
            Kind.OVERLAP_RDMA,
            Kind.OVERLAP_GENERIC,
            Kind.OVERLAP_CPUS,
            Kind.RENAME_POOLS,
            Kind.MOVE_DEVICES,
            Kind.MOVE_FROM_INIT_CONTAINER);
    return counted.stream().mapToInt(kind -> struck.getOrDefault(kind, 0)).sum();
  }

  int count() {
    return struck.values().stream().mapToInt(Integer::intValue).sum();
  }

  Kind draw(boolean mayEndAProcess) {
    boolean gentle = !mayEndAProcess && !kinds.stream().allMatch(Kind::endsAProcess);
    List<Kind> drawn =
        kinds.stream()
            .filter(kind -> !gentle || !kind.endsAProcess())
            .flatMap(kind -> Collections.nCopies(kind.weight, kind).stream())
            .toList();
    return drawn.get(random.nextInt(drawn.size()));
  }

  /** It does not wait for the repair, so the next one overlaps. Returns the fault's name. */
  String inject(Kind kind) {
    try {
      apply(kind, Duration.ofMillis(random.nextInt(400)));
      struck.merge(kind, 1, Integer::sum);
      return kind.name();
    } catch (RuntimeException e) {
      return kind + " (did not apply)";
    }
  }

  /** Whether a fault is still there that only an operator can end. */
  boolean needCorrection() {
    return !corrections.isEmpty() || contests.isOpen();
  }

  /** Does what the operator would. Throws while the API server is away, and can be called again. */
  void correct() {
    for (Kind kind : List.copyOf(corrections.keySet())) {
      requireNonNull(corrections.get(kind)).run();
      corrections.remove(kind);
    }
    config.vfUnplugged = false;
    config.leftHasGained = false;
    contests.correct();
    config.apply();
  }

  /** Three losses of the link, each too short for a scan to see. */
  void flapLink() {
    linkLosses += 3;
    lab.host()
        .write(
            function(SoakConfig.ADAPTER).path() + "/net/ens25np0/carrier_down_count", linkLosses);
  }

  private void apply(Kind kind, Duration span) {
    switch (kind) {
      case CUT_STREAMS -> faults.cutStreams(process("plugin"));
      case DELETE_SOCKETS -> faults.deleteSockets();
      case DISPLACE -> {
        try (OtherPlugin competitor =
            new OtherPlugin(
                lab.pluginDir().resolve("intruder.sock"),
                SoakConfig.SHARED.get(random.nextInt(2)),
                OtherPlugin.numbered(3))) {
          competitor.register();
          LockSupport.parkNanos(span.toNanos());
        }
      }
      case STALL_KUBELET -> stall(lab.processes("kubelet --config").getFirst(), span);
      case STALL_PLUGIN -> stall(process("plugin"), span);
      case STOP_KUBELET, KILL_KUBELET -> new Kubelet(lab).restart(kind == Kind.KILL_KUBELET);
      case KILL_APISERVER -> {
        lab.killComponent("apiserver");
        lab.startComponent("apiserver");
      }
      case RESIZE -> {
        config.slots = random.nextInt(20, 200);
        config.apply();
      }
      case TYPO -> {
        config.typo = true;
        corrections.put(kind, () -> config.typo = false);
        config.apply();
      }
      case WRONG_SELECTOR -> {
        config.wrongSelector = true;
        corrections.put(kind, () -> config.wrongSelector = false);
        config.apply();
      }
      case LOSE_CONFIG -> {
        config.lost = true;
        corrections.put(kind, () -> config.lost = false);
        config.apply();
      }
      case LINK_DOWN -> {
        corrections.put(kind, () -> function(SoakConfig.ADAPTER).carrier("ens25np0", true));
        function(SoakConfig.ADAPTER).carrier("ens25np0", false);
      }
      case FLAP_LINK -> {
        corrections.put(kind, () -> {});
        flapLink();
      }
      case UNPLUG_ADAPTER, UNPLUG_VF -> {
        FakePciFunction function =
            function(kind == Kind.UNPLUG_VF ? SoakConfig.VF : SoakConfig.ADAPTER);
        corrections.put(kind, function::plug);
        config.vfUnplugged |= kind == Kind.UNPLUG_VF;
        function.unplug();
      }
      case PAUSE -> {
        config.paused = true;
        corrections.put(
            kind,
            () -> {
              lab.kubectl("annotate node " + Lab.NODE + " holdfast.dev/pause-");
              config.paused = false;
            });
        lab.kubectl("annotate --overwrite node " + Lab.NODE + " holdfast.dev/pause=true");
      }
      case REFUSE_EVENTS -> {
        corrections.put(kind, () -> bindEventsRoleTo("holdfast"));
        bindEventsRoleTo("nobody");
      }
      case MOVE_DEVICES, MOVE_FROM_INIT_CONTAINER -> move(kind == Kind.MOVE_FROM_INIT_CONTAINER);
      case FULL_STATE_DIRECTORY -> {
        corrections.put(kind, () -> faults.fillStateDirectory(false));
        faults.fillStateDirectory(true);
      }
      case SECOND_RELEASE -> installSecond();
      case RENUMBER_UVERBS,
          RENUMBER_VFIO,
          REPLUG,
          JOIN_IOMMU_GROUPS,
          OVERLAP_RDMA,
          OVERLAP_GENERIC,
          OVERLAP_CPUS,
          RENAME_POOLS ->
          contests.strike(kind);
      case KILL_PLUGIN -> process("plugin").destroyForcibly();
      case KILL_WATCHDOG -> process("watchdog").destroyForcibly();
      case FREEZE_PLUGIN -> {
        ProcessHandle plugin = process("plugin");
        // The watchdog finds the process to kill through its socket.
        if (SocketState.of(Holdfast.controlSocket(plugin)) != SocketState.LISTENING) {
          throw new IllegalStateException("it is still starting");
        }
        faults.freeze(plugin);
        frozen.add(plugin);
      }
      case REBOOT -> faults.reboot();
      case ROLL_OUT -> lab.kubectl("rollout restart daemonset/holdfast -n kube-system");
      case BAD_ROLLOUT -> {
        corrections.put(
            kind,
            () -> {
              holdfast.setHostPath("sys", lab.host().path("/sys").toString());
              holdfast.setHostPath("device-plugins", Lab.DEFAULT_ROOT + "/device-plugins");
            });
        holdfast.setHostPath(random.nextBoolean() ? "sys" : "device-plugins", "/mnt");
      }
    }
  }

  private FakePciFunction function(String address) {
    return lab.host().function(address);
  }

  private void bindEventsRoleTo(String account) {
    lab.kubectl(
        "patch rolebinding -n default kube-system-holdfast-events --type=json -p",
        Json.compact(
            List.of(Map.of("op", "replace", "path", "/subjects/0/name", "value", account))));
  }

  private ProcessHandle process(String program) {
    return config
        .releases()
        .get(random.nextInt(config.releases().size()))
        .processes(program)
        .getLast();
  }

  /** A pod takes both devices of its pools, and then one of each moves on. */
  private void move(boolean initContainer) {
    Map<String, Integer> both =
        SoakConfig.resourcesOf(SoakConfig.POOLS.get(config.holder)).stream()
            .collect(Collectors.toMap(name -> name, _ -> 2));
    Pods pods = new Pods(lab);
    var _ = initContainer ? pods.createWithRunningInit(both) : pods.create(both);
    int pools = config.pools().size();
    config.holder = (config.holder + random.nextInt(1, pools)) % pools;
    config.leftHasGained |= config.holder == 0;
    // Its pod is deleted only after the burst, and until then others try for the same devices.
    corrections.put(Kind.MOVE_DEVICES, () -> {});
    config.apply();
  }

  private void installSecond() {
    if (config.hasSecond) {
      lab.kubectl("rollout restart daemonset/" + Holdfast.SECOND + " -n kube-system");
    } else {
      Helm.withChartOf(lab, Lab.build())
          .install(
              Holdfast.SECOND,
              config.files(true),
              "--set watchdog.nodeGrace=" + Durations.format(SoakChecks.GRACE));
      config.hasSecond = true;
    }
  }

  /** The stall goes on while the next fault is injected. */
  private void stall(ProcessHandle process, Duration span) {
    faults.freeze(process);
    CompletableFuture.delayedExecutor(span.toMillis(), TimeUnit.MILLISECONDS)
        .execute(() -> {
          if (process.isAlive()) {
            faults.thaw(process);
          }
        });
  }
}
