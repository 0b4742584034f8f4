package dev.holdfast.simulation;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.core.api.Scanner;
import dev.holdfast.plugin.core.deviceplugin.BootHandover;
import dev.holdfast.plugin.core.deviceplugin.Endpoint;
import dev.holdfast.plugin.core.deviceplugin.Registrar;
import dev.holdfast.plugin.core.deviceplugin.RegistrationMode;
import dev.holdfast.testkit.OtherPlugin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;

/**
 * A node that has just been rebooted, with one resource, served by Holdfast's plugin or another
 * vendor's.
 */
final class RebootNode extends SeededNode {
  static final String RESOURCE = "example.com/device";
  static final List<String> ALL = OtherPlugin.numbered(8);

  final ModelKubelet kubelet;
  final boolean own;
  final List<String> held;
  final boolean removed;
  final SimBoot boot;
  boolean kubeletHasPods;
  SimProcess plugin;
  private final String name;
  private final List<SimSocket> sockets = new ArrayList<>();
  private Runnable onKubeletStart = () -> {};
  private int pluginSocket;

  RebootNode(long seed, Flaw flaw) {
    super(seed, flaw);
    Generation generation = pick(List.of(Generation.values()));
    own = random.nextBoolean();
    held = ALL.subList(0, random.nextInt(own ? 0 : 1, ALL.size() + 1));
    removed = own && random.nextInt(8) == 0;
    name = "reboot seed %s (%s, own plugin %s)".formatted(seed, generation, own);
    kubelet = new ModelKubelet(generation, time, random);
    kubelet.stop();
    plugin = new SimProcess(time);
    plugin.end();
    Duration clockStep = Duration.ofHours(random.nextInt(-1, 2));
    boot =
        new SimBoot(
            this, new RebootDisk(own, held, random.nextBoolean(), clockStep, removed).plan(flaw));
  }

  ModelResource resource() {
    return kubelet.resource(RESOURCE);
  }

  boolean isServed() {
    return resource().healthy().equals(ALL)
        && resource().answering().filter(socket -> socket.process.equals(plugin)).isPresent();
  }

  /** Identifies the vendor's live socket. */
  Optional<String> pluginSocket() {
    return Optional.of(Integer.toString(pluginSocket))
        .filter(_ -> !own && plugin.isAlive() && !sockets.isEmpty() && sockets.getLast().exists);
  }

  void startKubelet() {
    trace("the kubelet starts");
    kubelet.start();
    boot.kubeletStarted();
    onKubeletStart.run();
  }

  void startPlugin() {
    trace("the plugin starts");
    plugin = new SimProcess(time);
    SimProcess process = plugin;
    if (own) {
      startOwnPlugin(process);
      return;
    }
    Runnable register =
        () -> {
          if (kubelet.isUp()) {
            pluginSocket++;
            registerVendor();
          }
        };
    register.run();
    // With the kubelet's own delays, its list still comes before the pods are admitted.
    onKubeletStart = () -> process.after(Duration.ofMillis(random.nextInt(1, 700)), register);
  }

  /** By the plugin itself, or through a link. */
  void registerVendor() {
    kubelet.register(socket(/* decoy= */ false, SimCompetingPlugins.SENDS_ITS_LIST));
  }

  void killPlugin() {
    trace("the plugin ends");
    plugin.end();
    sockets.forEach(SimSocket::close);
    sockets.clear();
  }

  @Override
  String name() {
    return name;
  }

  private void startOwnPlugin(SimProcess process) {
    ResourceName resource = ResourceName.parse(RESOURCE);
    BootHandover handover =
        new BootHandover(
            resource,
            (_, done) ->
                boot.release(ended ->
                    process.soon(() -> {
                      if (flaw != Flaw.NOT_REGISTERED_AGAIN) {
                        done.accept(ended);
                      }
                    })));
    AtomicReference<Runnable> changed = new AtomicReference<>();
    AtomicBoolean bootLists = new AtomicBoolean();
    Registrar registrar =
        new Registrar(resource, this::open, process, () -> requireNonNull(changed.get()).run());
    changed.set(() -> handover.update(registrar, bootLists.get()));
    scan(
        process,
        () -> {
          bootLists.set(boot.isRunning());
          requireNonNull(changed.get()).run();
        });
    registrar.setMode(RegistrationMode.SERVE);
    onKubeletStart = () -> process.soon(registrar::wake);
  }

  private static void scan(SimProcess process, Runnable each) {
    each.run();
    process.after(Scanner.INTERVAL, () -> scan(process, each));
  }

  private Endpoint open(boolean decoy, Endpoint.Listener listener) {
    SimSocket socket = socket(decoy, listener);
    kubelet.register(socket);
    return socket;
  }

  private SimSocket socket(boolean decoy, Endpoint.Listener listener) {
    sockets.add(new SimSocket(kubelet, RESOURCE, plugin, null, decoy, () -> ALL, listener));
    return sockets.getLast();
  }
}
