package dev.holdfast.simulation;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/**
 * Injects random faults into a simulated node. Every fault that lasts also ends by itself, except a
 * freeze.
 */
record SimFaults(SimNode node) {

  private enum Fault {
    RESTART_KUBELET,
    STALL_KUBELET,
    CUT_STREAMS,
    DELETE_SOCKETS,
    COMPETITOR,
    COMPETITOR_BESIDE_A_BYSTANDER,
    FREEZE_PLUGIN,
    STALL_PLUGIN,
    KILL_PLUGIN,
    CRASH_LOOP,
    KILL_WATCHDOG,
    API_OUTAGE,
    REBOOT,
    LINK_DOWN,
    RESIZE,
    TYPO,
    MOVE_DEVICE,
    MOVE_DEVICE_AND_ROLL_OUT,
    OFFER_TWICE,
    SECOND_RELEASE,
    FULL_STATE_DIRECTORY,
    CLOSED_DIRECTORY,
    ROLL_OUT,
    BAD_ROLLOUT
  }

  /** Faults of the watchdog's own work, one of which comes with every fourth of the others. */
  private enum Extra {
    STARVE_PLUGIN,
    HANG_AT_START,
    PAUSE,
    REPLACE_WATCHDOG_LATER
  }

  void inject() {
    Fault fault = node.pick(List.of(Fault.values()));
    ModelKubelet kubelet = node.kubelet;
    SimPod pod = node.pick(node.pods());
    SimInstallation first = node.installations.getFirst();
    node.trace(fault + " on " + pod);
    switch (fault) {
      case RESTART_KUBELET -> {
        kubelet.stop();
        later(node::startKubelet);
      }
      case STALL_KUBELET -> {
        Duration stall = node.span();
        kubelet.stall(stall);
        node.inFault(stall, () -> {});
      }
      case CUT_STREAMS ->
          List.copyOf(kubelet.sockets).stream()
              .filter(_ -> node.random.nextInt(4) != 0)
              .forEach(kubelet::endStream);
      case DELETE_SOCKETS -> {
        kubelet.sockets.forEach(socket -> socket.exists = false);
        node.directoryChanged();
      }
      case COMPETITOR -> new SimCompetingPlugins(node).compete();
      case COMPETITOR_BESIDE_A_BYSTANDER -> {
        new SimCompetingPlugins(node).addBystander();
        node.inFault(node.span(), new SimCompetingPlugins(node)::compete);
      }
      case FREEZE_PLUGIN -> pod.plugin().ifPresent(plugin -> plugin.process.freeze());
      case STALL_PLUGIN ->
          pod.plugin()
              .ifPresent(plugin -> {
                plugin.process.freeze();
                later(plugin.process::thaw);
              });
      case KILL_PLUGIN -> pod.killPlugin();
      case CRASH_LOOP ->
          IntStream.range(0, 20)
              .forEach(i -> node.inFault(Duration.ofSeconds(4L * i), pod::killPlugin));
      case KILL_WATCHDOG -> pod.killWatchdog();
      case API_OUTAGE -> {
        node.apiOutages++;
        later(() -> node.apiOutages--);
      }
      case REBOOT -> {
        kubelet.stop();
        node.bootedAt = node.time.instant();
        node.workloads.endAll();
        node.pods().forEach(SimPod::killPlugin);
        node.pods().forEach(SimPod::killWatchdog);
        node.invariants.restartGrace();
        later(node::startKubelet);
      }
      case LINK_DOWN -> {
        String hardware =
            node.random.nextBoolean() ? SimConfig.SHARED : node.pick(SimNode.HARDWARE);
        node.unhealthy.add(hardware);
        later(() -> node.unhealthy.remove(hardware));
      }
      case RESIZE ->
          first.edit(
              new SimConfig(node.random.nextInt(4, 12), first.config.typo(), first.config.pools()));
      case TYPO -> {
        first.edit(new SimConfig(first.config.slots(), true, first.config.pools()));
        later(() -> first.edit(new SimConfig(first.config.slots(), false, first.config.pools())));
      }
      case MOVE_DEVICE -> move(node.pick(SimNode.HARDWARE), pod.installation);
      case MOVE_DEVICE_AND_ROLL_OUT -> {
        move(node.pick(SimNode.HARDWARE), pod.installation);
        pod.installation.roll(SimPod.Defect.NONE, SimInstallation.USUAL_START);
      }
      case OFFER_TWICE -> {
        String hardware = node.pick(SimNode.HARDWARE);
        SimInstallation second = second();
        second.edit(second.config.with(hardware, poolOf(second)));
        later(() -> move(hardware, node.pick(node.installations)));
      }
      case SECOND_RELEASE -> move(node.pick(SimNode.HARDWARE), second());
      case FULL_STATE_DIRECTORY -> {
        node.fullDisks++;
        later(() -> node.fullDisks--);
      }
      case CLOSED_DIRECTORY -> {
        node.closedDirectories++;
        later(() -> node.closedDirectories--);
      }
      case ROLL_OUT -> {
        if (pod.installation.pods.size() == 1) {
          pod.installation.roll(SimPod.Defect.NONE, startUp());
        } else {
          pod.installation.rollBack();
        }
      }
      case BAD_ROLLOUT -> {
        pod.installation.roll(node.pick(List.of(SimPod.Defect.values())), startUp());
        later(pod.installation::rollBack);
      }
    }
  }

  void injectExtra(RandomGenerator random) {
    Extra extra = Extra.values()[random.nextInt(Extra.values().length)];
    SimPod pod = node.pods().get(random.nextInt(node.pods().size()));
    Duration span = Duration.ofSeconds(random.nextInt(1, 90));
    node.trace(extra + " on " + pod + " for " + span);
    switch (extra) {
      case STARVE_PLUGIN ->
          pod.plugin()
              .ifPresent(plugin -> {
                plugin.process.starve();
                node.inFault(span, plugin.process::thaw);
              });
      case HANG_AT_START -> {
        pod.hangsAtNextStart = pod.plugin().isPresent();
        pod.killPlugin();
        // A freeze ends only when the watchdog ends it, and this one takes a whole grace.
        node.inFault(Duration.ofMinutes(1), () -> {});
      }
      case PAUSE -> {
        setPaused(true);
        node.invariants.restartGrace();
        node.inFault(span, () -> setPaused(false));
      }
      case REPLACE_WATCHDOG_LATER -> node.inFault(span, pod::killWatchdog);
    }
  }

  private void setPaused(boolean paused) {
    node.paused = paused;
    node.pods().forEach(SimPod::lookSoon);
  }

  private SimInstallation second() {
    if (node.installations.size() == 1) {
      node.installations.add(
          new SimInstallation(
              node, "second", new SimConfig(0, false, Map.of("second.io/left", List.of("vf9")))));
    }
    return node.installations.getLast();
  }

  private void move(String hardware, SimInstallation to) {
    node.installations.forEach(installation ->
        installation.edit(
            installation.equals(to)
                ? installation.config.with(hardware, poolOf(to))
                : installation.config.without(hardware)));
  }

  private String poolOf(SimInstallation installation) {
    return installation.id.name() + node.pick(List.of(".io/left", ".io/right", ".io/new"));
  }

  /** One node in four is starved. */
  private Duration startUp() {
    return node.random.nextInt(4) == 0
        ? Duration.ofSeconds(node.random.nextInt(4, 50))
        : SimInstallation.USUAL_START;
  }

  /**
   * Half of the faults last about as long as the grace or longer, which is when an alarm is due.
   */
  private void later(Runnable end) {
    node.inFault(
        node.random.nextBoolean() ? node.span() : Duration.ofSeconds(node.random.nextInt(30, 120)),
        end);
  }
}
