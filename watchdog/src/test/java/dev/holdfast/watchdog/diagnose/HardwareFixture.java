package dev.holdfast.watchdog.diagnose;

import static dev.holdfast.watchdog.diagnose.Scenario.A;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.process.Environment;
import dev.holdfast.proto.control.PortStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.expect.ExpectRule;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.expect.HighestCounts;
import dev.holdfast.watchdog.expect.PciCounter;
import dev.holdfast.watchdog.hardware.HardwareHistory;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.KubeletView.Holder;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.PodRef;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A pool with ports, whose hardware the watchdog remembers in real files. */
abstract class HardwareFixture {
  static final String FIRST = "0000:10:00.0";
  static final String SECOND = "0000:11:00.0";

  final Scenario node = new Scenario();
  final List<PortStatus.Builder> ports = new ArrayList<>();
  @TempDir Path state;
  HardwareHistory hardware;
  private String rules = "";

  /** Two adapters, ib0 and ib1, behind a shared pool of eight slots. */
  @BeforeEach
  void plugTwoAdapters() {
    node.plugin.setReady(true);
    node.pluginView =
        () -> {
          ResourceStatus.Builder pool = node.resource.clone();
          ports.forEach(pool::addPorts);
          return new PluginView.Answering(node.plugin.clone().addResources(pool).build());
        };
    node.resource.setSelected(8).setConfigFingerprint("one");
    plug(FIRST, "ib0");
    plug(SECOND, "ib1");
    node.bootedAt = node.clock.instant().minus(Duration.ofDays(1));
  }

  void start(String expect) {
    rules = expect;
    restartWatchdog();
  }

  void restartWatchdog() {
    StateDirectory files = new StateDirectory(state);
    hardware =
        new HardwareHistory(
            files::open, _ -> Set.of(), node.bootedAt.toString(), node.policy.nodeGrace());
    node.expectations =
        new Expectations(
            ExpectRule.from(new Environment(Map.of("E", rules)), "E"),
            Set.of(),
            new HighestCounts(files.open("counts.json")),
            new HighestCounts(Storage.NONE),
            new PciCounter(state),
            hardware);
    node.replaceWatchdog();
    node.pass(2);
  }

  void plug(String address, String name) {
    ports.add(PortStatus.newBuilder().setAddress(address).setInterface(name).setLinksUp(1));
    node.resource.setAdapters(ports.size());
  }

  void unplugLast() {
    ports.removeLast();
    node.resource.setAdapters(ports.size());
  }

  PortStatus.Builder port(int index) {
    return ports.get(index);
  }

  /**
   * Makes it a pool of VFs, with "a0" and "a1" on the first port and "b0" and "b1" on the second.
   */
  void useVfs() {
    port(0).addAllIds(List.of("a0", "a1"));
    port(1).addAllIds(List.of("b0", "b1"));
    node.resource.clearAdapters();
    list(4);
  }

  void list(int count) {
    node.send(count);
    node.resource.setTotal(count).setSelected(count);
    node.kubelet = count;
    node.node = count;
  }

  void admit(String pod, String id) {
    List<Holder> all = new ArrayList<>(node.holders.all());
    all.add(
        new Holder(
            A,
            "uid-" + pod,
            Optional.of(new PodList.PodDevices(A, List.of(id), "ns/" + pod, "main")),
            Optional.empty()));
    node.holders = new KubeletView.Holders(Map.of(), List.of(), false, all);
  }

  List<String> onTheNode() {
    return node.events.stream()
        .filter(event -> event.pod().isEmpty())
        .map(NodeEvent::message)
        .toList();
  }

  List<String> toldPods() {
    return node.events.stream().flatMap(event -> event.pod().stream()).map(PodRef::name).toList();
  }
}
