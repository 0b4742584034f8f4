package dev.holdfast.testkit;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.files.DirectoryWatch;
import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.time.Wakeup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/**
 * A plugin with a fixed list, as a process: {@code DIRECTORY once|registry|follow NAME=COUNT...}.
 * With "once" it registers at start and never again, like the plugins that the watchdog guards.
 * With "registry" it only listens, for the kubelet's plugin watcher. With "follow" it registers at
 * each new kubelet.sock and does nothing else, which is the benchmark's baseline. A number in the
 * file {@code /kit/healthy} makes the devices beyond it unhealthy. {@code DIRECTORY dra NAME} runs
 * a {@link FakeDraDriver} instead.
 */
public final class PlainPlugin {
  private static final Path HEALTHY = Path.of("/kit/healthy");

  private PlainPlugin() {}

  public static void main(String[] arguments) throws Exception {
    Path directory = Path.of(arguments[0]);
    List<String> resources = List.of(arguments).subList(2, arguments.length);
    if (arguments[1].equals("dra")) {
      try (FakeDraDriver _ = new FakeDraDriver(directory, arguments[2])) {
        Thread.currentThread().join();
      }
    }
    if (arguments[1].equals("follow")) {
      warmUp(resources);
      follow(directory, plugins(directory, resources), new CountDownLatch(1));
    }
    List<OtherPlugin> plugins = plugins(directory, resources);
    plugins.forEach(arguments[1].equals("registry") ? OtherPlugin::listen : OtherPlugin::register);
    Wakeup changed = new Wakeup();
    try (DirectoryWatch _ =
        new DirectoryWatch(List.of(HEALTHY.resolveSibling(".")), changed::signal)) {
      while (changed.await(Duration.ofDays(1))) {
        int healthy =
            Files.exists(HEALTHY)
                ? Integer.parseInt(Files.readString(HEALTHY).strip())
                : Integer.MAX_VALUE;
        plugins.forEach(plugin -> plugin.setHealthy(healthy));
      }
    }
  }

  private static void follow(Path directory, List<OtherPlugin> plugins, CountDownLatch stop)
      throws Exception {
    Wakeup changed = new Wakeup();
    try (DirectoryWatch _ = new DirectoryWatch(List.of(directory), changed::signal);
        ExecutorService threads = Executors.newFixedThreadPool(plugins.size())) {
      Optional<String> known = Optional.empty();
      while (stop.getCount() > 0) {
        Optional<String> run = Directories.identity(directory.resolve(SocketNames.KUBELET));
        if (run.isPresent() && !run.equals(known)) {
          // The file is there a moment before the kubelet listens on it.
          if (SocketState.of(directory.resolve(SocketNames.KUBELET)) != SocketState.LISTENING) {
            changed.await(Duration.ofMillis(1));
            continue;
          }
          known = run;
          threads.invokeAll(
              plugins.stream().map(plugin -> Executors.callable(plugin::register)).toList());
        }
        changed.await(Duration.ofSeconds(1));
      }
    }
  }

  /** The baseline must not pay for a cold JVM, so the same code first runs until it is compiled. */
  private static void warmUp(List<String> resources) throws Exception {
    CountDownLatch stop = new CountDownLatch(1);
    try (FakeKubelet kubelet = new FakeKubelet(Files.createTempDirectory("warm-up"))) {
      List<OtherPlugin> plugins = plugins(kubelet.pluginDir(), resources);
      Thread follower =
          Thread.ofPlatform()
              .start(() -> Unchecked.run(() -> follow(kubelet.pluginDir(), plugins, stop)));
      List<String> names =
          resources.stream().map(resource -> resource.substring(0, resource.indexOf('='))).toList();
      for (int restart = 0; restart < 200; restart++) {
        kubelet.restart();
        while (names.stream().anyMatch(name -> kubelet.devices(name).isEmpty())) {
          LockSupport.parkNanos(1_000_000);
        }
        for (int call = 0; call < 50; call++) {
          var _ = kubelet.allocate(names.getFirst(), "0");
        }
      }
      stop.countDown();
      follower.join();
      plugins.forEach(OtherPlugin::close);
    }
  }

  private static List<OtherPlugin> plugins(Path directory, List<String> resources) {
    return resources.stream()
        .map(resource -> resource.split("=", 2))
        .map(parts ->
            new OtherPlugin(
                directory.resolve(
                    "plain-" + parts[0].substring(parts[0].indexOf('/') + 1) + ".sock"),
                parts[0],
                OtherPlugin.numbered(Integer.parseInt(parts[1]))))
        .toList();
  }
}
