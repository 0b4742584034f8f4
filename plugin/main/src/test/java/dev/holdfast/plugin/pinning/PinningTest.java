package dev.holdfast.plugin.pinning;

import static dev.holdfast.testkit.FakeRuntime.container;
import static dev.holdfast.testkit.FakeRuntime.pod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.files.AtomicFiles;
import dev.holdfast.plugin.ConcurrentTest;
import dev.holdfast.plugin.PluginProcess;
import dev.holdfast.plugin.RunningPlugin;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.Role;
import dev.holdfast.proto.deviceplugin.ContainerAllocateResponse;
import dev.holdfast.proto.nri.Container;
import dev.holdfast.proto.nri.LinuxContainer;
import dev.holdfast.testkit.FakeHost;
import dev.holdfast.testkit.FakeKubelet;
import dev.holdfast.testkit.FakeRuntime;
import dev.holdfast.testkit.NodeVariables;
import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The whole plugin with pinning on, between a fake kubelet and a fake runtime, on real sockets. */
@EnabledOnOs(OS.LINUX)
class PinningTest {
  private static final String EXCLUSIVE = "nokia.k8s.io/exclusive-a";
  private static final String SHARED = "nokia.k8s.io/shared-a";

  @TempDir Path node;
  private FakeHost host;
  private FakeKubelet kubelet;
  private FakeRuntime runtime;
  private final List<RunningPlugin> plugins = new ArrayList<>();

  @BeforeEach
  void prepare() {
    host = new FakeHost(node.resolve("host"));
    host.cpus(2, 4);
    kubelet = new FakeKubelet(node);
    kubelet.start();
    runtime = new FakeRuntime(node.resolve("nri.sock"));
    runtime.start();
    configure("0,8", "1,9", "2-5");
  }

  @AfterEach
  void stop() {
    plugins.forEach(RunningPlugin::close);
    runtime.close();
    kubelet.close();
  }

  @ConcurrentTest
  void eachKindOfContainerStartsOnItsCpus() {
    startAndSettle();
    assertThat(runtime.run("plain")).isEqualTo("0,8");
    assertThat(runtime.run("exclusive", kubelet.allocate(EXCLUSIVE, "2", "3")))
        .isEqualTo("2-3,10-11");
    assertThat(runtime.run("shared", kubelet.allocate(SHARED, ids(250)))).isEqualTo("1,9");
    assertThat(
            runtime.run("mixed", kubelet.allocate(EXCLUSIVE, "4"), kubelet.allocate(SHARED, "7")))
        .isEqualTo("1,4,9,12");
    assertThat(Stream.of("plain", "exclusive", "shared", "mixed").map(this::quota))
        .containsExactly(0L, 0L, 25_000L, 0L);
  }

  @ConcurrentTest
  void aPodCannotChooseItsOwnCpus() {
    startAndSettle();
    ContainerAllocateResponse real = kubelet.admit("real", EXCLUSIVE, "2");
    assertThat(
            runtime.run(
                pod("variable"),
                container("variable").addEnv("EXCLUSIVE_CPUS=2").addEnv("SHARED_CPUS=0-15")))
        .isEqualTo("0,8");
    // CRI-O copies a pod's annotations to its containers.
    assertThat(
            runtime.run(
                pod("copied").putAllAnnotations(real.getAnnotationsMap()),
                container("copied", real)))
        .isEqualTo("0,8");
    Map<String, String> wider = Map.of("cpus.holdfast.dev/exclusive-a", "2-5");
    assertThat(
            runtime.run(
                pod("real").putAllAnnotations(wider),
                container("real", real).putAllAnnotations(wider)))
        .isEqualTo("2,10");
    assertThat(
            runtime.run(
                pod("override"),
                container("override", kubelet.allocate(SHARED, "0"))
                    .clearEnv()
                    .addEnv("SHARED_CPUS=0-15")))
        .isEqualTo("1,9");
  }

  @ConcurrentTest
  void containersFromBeforePinningWasOnGoByTheCheckpoint() {
    kubelet.holdUnlisted("old", EXCLUSIVE, Map.of("EXCLUSIVE_CPUS", "3"), "3");
    kubelet.holdUnlisted("old-shared", SHARED, Map.of("SHARED_CPUS", "1"), ids(500));
    kubelet.holdUnlisted("vendor", "example.com/cpu", Map.of("EXCLUSIVE_CPUS", "4"), "x");
    runtime.run(pod("old"), container("old").addEnv("EXCLUSIVE_CPUS=0-15"));
    runtime.run(pod("old-shared"), container("old-shared").addEnv("SHARED_CPUS=1"));
    runtime.run(pod("vendor"), container("vendor").addEnv("EXCLUSIVE_CPUS=4"));
    RunningPlugin plugin = startAndSettle();
    assertThat(Stream.of("old", "old-shared", "vendor").map(this::cpus))
        .containsExactly("3", "1,9", "0,8");
    assertThat(quota("old-shared")).isEqualTo(50_000);
    assertThat(plugin.status().getPinning().getPinnedLate())
        .contains("default/old,")
        .doesNotContain("vendor");
  }

  @ConcurrentTest
  void aRestartedRuntimeGetsItsContainersRepairedAndNoOthersTouched() {
    RunningPlugin plugin = startAndSettle();
    runtime.run("before", kubelet.allocate(EXCLUSIVE, "2"));
    runtime.close();
    awaitFault(plugin, "turn NRI on");
    assertThat(plugin.status().getPinning().getConnected()).isFalse();
    assertThat(runtime.run("missed", kubelet.allocate(EXCLUSIVE, "3"))).isEmpty();
    runtime.run(pod("ended"), container("ended").setState(Container.State.STOPPED));
    runtime.start();
    awaitSettled(plugin);
    assertThat(cpus("missed")).isEqualTo("3,11");
    assertThat(runtime.updated()).containsExactly("missed");
    assertThat(runtime.run("after")).isEqualTo("0,8");
  }

  @ConcurrentTest
  void aContainerThatWasStartingIsPinnedOnceMoreWhenItRuns() {
    runtime.run(pod("starting"), container("starting").setState(Container.State.CREATED));
    RunningPlugin plugin = start("a", Map.of());
    Wait.until("the first update", () -> cpus("starting").equals("0,8"));
    int before = runtime.startCreated("starting");
    awaitSettled(plugin);
    assertThat(runtime.updated()).hasSize(before + 1);
  }

  @ConcurrentTest
  void manyLargeContainersAreRepairedInOneMessageOrInParts() {
    String secret = "SECRET=" + "x".repeat(20_000);
    IntStream.range(0, 300)
        .forEach(i -> runtime.run(pod("p" + i), container("p" + i).addEnv(secret)));
    RunningPlugin plugin = startAndSettle();
    runtime.splitSynchronize(70);
    configure("0", "1,9", "2-5");
    Wait.until("the repair", () -> cpus("p299").equals("0"));
    awaitSettled(plugin);
    assertThat(runtime.updated()).hasSize(600);
  }

  @ConcurrentTest
  void aChangedConfigMovesSharedAndPlainContainersButNeverOntoAHeldCpu() {
    RunningPlugin plugin = startAndSettle();
    runtime.run("plain");
    runtime.run("shared", kubelet.allocate(SHARED, "0"));
    runtime.run("holder", kubelet.admit("holder", EXCLUSIVE, "2"));
    configure("0,2,8,10", "6-7", "3-5");
    Wait.until("the shared container to move", () -> cpus("shared").equals("6-7"));
    awaitSettled(plugin);
    assertThat(Stream.of("plain", "holder").map(this::cpus)).containsExactly("0,8", "2,10");
    kubelet.release("holder");
    Wait.until("the default pool to grow", () -> cpus("plain").equals("0,2,8,10"));
    configure("0", "", "3-7");
    Wait.until(
        "the shared container to leave CPUs that are exclusive now",
        () -> cpus("shared").equals("0"));
  }

  @ConcurrentTest
  void anUpgradePinsEveryContainerAndFailsNone() {
    RunningPlugin old = startAndSettle();
    RunningPlugin next = start("b", Map.of());
    next.attachWatchdog();
    List<String> seen = new ArrayList<>();
    Runnable create =
        () -> {
          try {
            seen.add(runtime.run("p" + seen.size()));
          } catch (IllegalStateException e) {
            // Wait would take it for a condition that is not met yet.
            seen.add(e.getMessage());
          }
        };
    Wait.until(
        "both to be connected",
        () -> {
          create.run();
          return next.status().getPinning().getConnected();
        });
    create.run();
    old.close();
    Wait.until(
        "the new pod to own the node",
        () -> {
          create.run();
          return next.status().getRole() == Role.ROLE_OWNER;
        });
    awaitSettled(next);
    assertThat(seen).containsOnly("0,8");
    assertThat(runtime.updated()).isEmpty();
  }

  @ConcurrentTest
  void aPodThatHasNotTakenOverTouchesNoContainer() {
    RunningPlugin old = startAndSettle();
    int registrations = runtime.registrations();
    RunningPlugin standby = start("b", Map.of("HOLDFAST_HANDOVER", "false"));
    Wait.holds(
        "the new pod to stay away",
        Duration.ofSeconds(1),
        () -> runtime.registrations() == registrations);
    old.close();
    runtime.run("between");
    awaitSettled(standby);
    assertThat(cpus("between")).isEqualTo("0,8");
  }

  @ConcurrentTest
  void updatesThatTheRuntimeDoesNotApplyAreAFaultUntilItDoes() {
    runtime.run("stuck");
    runtime.setIgnoringUpdates(true);
    RunningPlugin plugin = start("a", Map.of());
    awaitFault(plugin, "has not applied the CPUs of the container main of the pod default/stuck");
    runtime.setIgnoringUpdates(false);
    awaitSettled(plugin);
    assertThat(cpus("stuck")).isEqualTo("0,8");
  }

  @ConcurrentTest
  void anotherProgramThatPinsIsReportedAndOverruled() {
    RunningPlugin plugin = startAndSettle();
    LinuxContainer managed =
        LinuxContainer.newBuilder().setResources(FakeRuntime.resources("0-15", 0)).build();
    assertThat(runtime.run(pod("managed"), container("managed").setLinux(managed)))
        .isEqualTo("0-15");
    awaitFault(plugin, "cpuManagerPolicy");
    Wait.until("the repair", () -> cpus("managed").equals("0,8"));
    runtime.update("managed", FakeRuntime.resources("3-4", 0));
    assertThat(cpus("managed")).isEqualTo("0,8");
  }

  @ConcurrentTest
  void aResizeMayLowerASharedContainersQuotaAndNotRaiseIt() {
    startAndSettle();
    runtime.run("shared", kubelet.allocate(SHARED, ids(500)));
    runtime.update("shared", FakeRuntime.resources("", 200_000));
    assertThat(quota("shared")).isEqualTo(50_000);
    runtime.update("shared", FakeRuntime.resources("", 20_000));
    assertThat(quota("shared")).isEqualTo(20_000);
    assertThat(cpus("shared")).isEqualTo("1,9");
  }

  @ConcurrentTest
  void aMisspeltDefaultPoolKeepsItsCpusUntilTheKeyIsRemoved() {
    RunningPlugin plugin = startAndSettle();
    String others =
        "shared-a: {cpus: '1,9'}, exclusive-a: {cpus: 2-5, hyperThreadingPolicy: multiThreaded}";
    Map.of("defualt", "defualt: {cpus: '0,8'}", "cpu", "default: {cpu: '0,8'}")
        .forEach((key, pool) -> {
          write("pools: {" + pool + ", " + others + "}");
          Wait.until("the rejection", () -> errors(plugin).contains("its new key \"" + key + "\""));
          assertThat(errors(plugin))
              .contains("withdraw the default CPU pool,")
              .doesNotContain("forget");
          assertThat(runtime.run(key)).isEqualTo("0,8");
        });
    assertThat(plugin.status().getConfigFiles(0).getResourcesList())
        .containsExactlyInAnyOrder(SHARED, EXCLUSIVE);
    write("pools: {" + others + "}");
    Wait.until("the edit", () -> errors(plugin).isEmpty());
    awaitSettled(plugin);
    assertThat(runtime.run("unpinned")).isEmpty();
  }

  private static String errors(RunningPlugin plugin) {
    return String.join("\n", plugin.status().getConfigFiles(0).getErrorsList());
  }

  @ConcurrentTest
  void offlineCpusAreLeftOutAndAContainerWithNoOtherIsRefused() {
    RunningPlugin plugin = startAndSettle();
    ContainerAllocateResponse answer = kubelet.allocate(EXCLUSIVE, "5");
    runtime.run("plain");
    host.write("/sys/devices/system/cpu/online", "0-4,6-7,9-12,14-15");
    Wait.until("the default pool to shrink", () -> cpus("plain").equals("0"));
    assertThatThrownBy(() -> runtime.run("lost", answer)).hasMessageContaining("offline (5,13)");
    configure("90-91", "1,9", "2-5");
    awaitFault(plugin, "each CPU of the default pool is offline");
    assertThat(runtime.run("unpinned")).isEmpty();
  }

  @ConcurrentTest
  void withPinningOffNoneOfItIsLoaded() {
    Map<String, String> variables = NodeVariables.of(node, kubelet);
    Path classes = node.resolve("classes.log");
    // Unlike JAVA_TOOL_OPTIONS, this comes after the shipped -Xlog:disable.
    variables.put("_JAVA_OPTIONS", "-Xlog:class+load:file=" + classes);
    variables.put("HOLDFAST_NRI_SOCKET", node.resolve("nri.sock").toString());
    try (PluginProcess _ = new PluginProcess(node, variables)) {
      Wait.until("the pools", () -> kubelet.serves(EXCLUSIVE, 4));
      assertThat(kubelet.allocate(EXCLUSIVE, "2").getAnnotationsMap()).isEmpty();
      assertThat(classes)
          .content()
          .contains("cpu.ExclusivePool")
          .doesNotContain(".nri.", ".pinning.");
    }
    assertThat(runtime.registrations()).isZero();
  }

  private void configure(String defaults, String shared, String exclusive) {
    write(
        "pools: {default: {cpus: '%s'}, shared-a: {cpus: '%s'}, exclusive-a: {cpus: '%s', hyperThreadingPolicy: multiThreaded}}"
            .formatted(defaults, shared, exclusive));
  }

  private void write(String text) {
    Unchecked.run(() ->
        AtomicFiles.replace(node.resolve("config/poolconfig-a.yaml"), text, "rw-r--r--", false));
  }

  private RunningPlugin start(String pod, Map<String, String> more) {
    Map<String, String> variables = new HashMap<>(more);
    variables.put("HOLDFAST_CPU_PINNING", "true");
    variables.put("HOLDFAST_NRI_SOCKET", node.resolve("nri.sock").toString());
    plugins.add(new RunningPlugin(node, pod, kubelet, variables));
    return plugins.getLast();
  }

  private RunningPlugin startAndSettle() {
    RunningPlugin plugin = start("a", Map.of());
    Wait.until("the pools", () -> kubelet.healthy(EXCLUSIVE) > 0 && kubelet.healthy(SHARED) > 0);
    awaitSettled(plugin);
    return plugin;
  }

  /** One connection is left only after a second one has found nothing to repair. */
  private void awaitSettled(RunningPlugin plugin) {
    Wait.until(
        "pinning to settle",
        () ->
            plugin.status().getPinning().getConnected()
                && faults(plugin).isEmpty()
                && runtime.plugins() == 1);
  }

  private static void awaitFault(RunningPlugin plugin, String text) {
    Wait.until("the fault " + text, () -> faults(plugin).contains(text));
  }

  private static String faults(RunningPlugin plugin) {
    return plugin.status().getFaultsList().stream()
        .filter(fault -> fault.getKind() == NodeFault.Kind.PINNING_FAILED)
        .map(NodeFault::getDetail)
        .collect(Collectors.joining());
  }

  private String cpus(String pod) {
    return runtime.cpu(pod).getCpus();
  }

  private long quota(String pod) {
    return runtime.cpu(pod).getQuota().getValue();
  }

  private static String[] ids(int count) {
    return IntStream.range(0, count).mapToObj(Integer::toString).toArray(String[]::new);
  }

  /** As on CRI-O, where a container that is being created is not in Synchronize yet. */
  @ConcurrentTest
  void aContainerThatShowsUpUnaskedSoonAfterTheConnectionIsPinned() {
    startAndSettle();
    runtime.runUnasked("late");
    Wait.until("the repair", () -> cpus("late").equals("0,8"));
  }
}
