package dev.holdfast.e2e.sim;

import dev.holdfast.common.kubelet.Tally;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Durations;
import dev.holdfast.testkit.VirtualTime;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.NodeView;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginView;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node: the kubelet, the Node object, the locks, and Holdfast's pods under their controller.
 */
final class SimNode {
  static final String RESOURCE = "rdma/a";
  static final int BUDGET = 3;

  private static final Logger LOG = LoggerFactory.getLogger(SimNode.class);

  final VirtualTime time = new VirtualTime();
  final RandomGenerator random;
  final ModelKubelet kubelet;
  final List<SimPod> pods = new ArrayList<>();
  final List<Instant> exits = new ArrayList<>();
  final List<KubeletView.Neighbour> neighbours = new ArrayList<>();
  @Nullable SimPlugin owner;
  @Nullable SimPlugin successor;
  int successions;
  int devices = 8;
  int apiOutages;
  long actions;
  long warnings;

  /** A changed list went out while a rival had the name and the kubelet could not be asked. */
  boolean listSentUnseeing;

  private final String name;
  private final boolean podResourcesMounted;
  private int allocatable;
  private int secondsReady;

  SimNode(long seed) {
    random = new SplittableRandom(seed);
    Generation generation =
        List.of(Generation.values()).get(random.nextInt(Generation.values().length));
    podResourcesMounted = random.nextInt(5) != 0;
    name =
        "seed "
            + seed
            + " ("
            + generation
            + (podResourcesMounted ? ")" : ", no pod-resources socket)");
    kubelet = new ModelKubelet(generation, time, random);
    pods.add(new SimPod(this));
    everySecond(0);
  }

  static Tally tally(int devices) {
    return new Tally(devices, devices * 31L);
  }

  /** One pod, the right count everywhere, and an Allocate that works. */
  boolean isWell() {
    return pods.size() == 1
        && kubelet.allocateWorks()
        && kubelet.listed().equals(tally(devices))
        && allocatable == devices;
  }

  void require(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(
          name
              + ": "
              + otherwise
              + (listSentUnseeing
                  ? ", after a changed list went out that could not be checked with the kubelet"
                  : ""));
    }
  }

  void trace(String what) {
    LOG.info("at {}, with {} listed: {}", time.instant(), kubelet.listed().count(), what);
  }

  int budgetLeft() {
    return BUDGET
        - (int)
            exits.stream()
                .filter(at -> !Durations.elapsed(at, Duration.ofHours(1), time.instant()))
                .count();
  }

  void folderChanged() {
    pods.forEach(SimPod::folderChanged);
  }

  Optional<Tally> askKubelet() {
    return podResourcesMounted && kubelet.answers()
        ? Optional.of(kubelet.listed())
        : Optional.empty();
  }

  Observation observe(PluginView plugin) {
    Optional<Map<String, Tally>> listed = askKubelet().map(tally -> Map.of(RESOURCE, tally));
    return new Observation(
        time.instant(),
        plugin,
        new KubeletView(
            Path.of("kubelet.sock"),
            kubelet.isUp() ? SocketState.LISTENING : SocketState.DEAD,
            listed,
            List.copyOf(neighbours),
            Optional.empty(),
            Optional.empty()),
        Optional.of(
            new NodeView(
                apiOutages == 0,
                true,
                false,
                Map.of(),
                Map.of(RESOURCE, allocatable),
                Map.of(),
                List.of())));
  }

  private void everySecond(int second) {
    if (second % 10 == 0 && apiOutages == 0 && kubelet.answers()) {
      allocatable = kubelet.listed().count();
    }
    if (second % 2 == 0) {
      pods.forEach(pod -> pod.plugin.process.soon(pod.plugin::rescan));
    }
    SimPlugin newest = pods.getLast().plugin;
    secondsReady =
        pods.size() == 2 && newest.process.isAlive() && newest.handover.isReady()
            ? secondsReady + 1
            : 0;
    if (secondsReady > 15 && apiOutages == 0 && kubelet.isUp()) {
      pods.removeFirst().delete();
    }
    time.after(Duration.ofSeconds(1), () -> everySecond(second + 1));
  }
}
