package dev.holdfast.plugin.core;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import dev.holdfast.common.process.HeapTrimmer;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.process.ProcStat;
import dev.holdfast.common.process.Signals;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.api.Parts;
import dev.holdfast.plugin.core.api.Scanner;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Runs a {@link DevicePlugin} as a process: until SIGTERM, or until the watchdog asks it to end.
 */
public final class PluginRunner {
  private static final Logger LOG = LoggerFactory.getLogger(PluginRunner.class);
  private static final int FAILED = 1;
  private static final int WRONG_USAGE = 2;

  private PluginRunner() {}

  /**
   * Serves the scanner's pools, with the settings in the HOLDFAST_* variables. Returns the exit
   * status.
   */
  public static int run(Scanner scanner) throws InterruptedException {
    Environment environment = new Environment(System.getenv());
    Settings settings = Settings.from(environment, NodePaths.from(environment));
    LogSettings.from(environment, Level.INFO).install();
    environment.faults().forEach(fault -> LOG.error("{}", fault));
    return environment.faults().isEmpty() ? run(settings, _ -> Parts.of(scanner)) : WRONG_USAGE;
  }

  /**
   * The same for a plugin that has optional parts. The caller reads the settings and sets up the
   * log.
   */
  public static int run(Settings settings, Function<Parts.Context, Parts> parts)
      throws InterruptedException {
    Launch.haltOnUncaughtException();
    try {
      // First, so that the watchdog can kill a plugin that hangs before it listens.
      ProcStat.leaveCopy(settings.paths().pluginStat());
    } catch (IOException e) {
      LOG.warn("The watchdog will not be able to kill this process: {}", Text.cause(e));
    }
    CountDownLatch stop = new CountDownLatch(1);
    Signals.onStop(stop::countDown);
    try (DevicePlugin plugin = new DevicePlugin(settings, parts, stop::countDown)) {
      Signals.on("HUP", plugin::reload);
      plugin.start();
      HeapTrimmer.start();
      stop.await();
      LOG.info("Stopping");
      return 0;
    } catch (IOException e) {
      LOG.error(
          "Cannot listen on {}: {}. Set HOLDFAST_CONTROL_SOCKET to a free path in a writable"
              + " directory.",
          settings.paths().controlSocket(),
          Text.cause(e));
      return FAILED;
    }
  }
}
