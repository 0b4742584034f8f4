package dev.holdfast.boot;

import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.OwnPools;
import dev.holdfast.boot.plan.Plan;
import dev.holdfast.boot.plan.PodDirectories;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReport.State;
import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.common.time.Wakeup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run of holdfast-boot. It makes the plan, has it served, and reports what has come of it. */
public final class Boot {
  private static final Logger LOG = LoggerFactory.getLogger(Boot.class);
  private static final Plan NOTHING = new Plan(List.of(), List.of());

  private final Settings settings;
  private final Path pluginDir;
  private final OwnPools own;
  private final String bootId;
  private final String problem;
  private final InstantSource clock;
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();

  /** {@code problem} is passed on to the watchdog. */
  public Boot(Settings settings, String bootId, String problem, InstantSource clock) {
    this.settings = settings;
    this.bootId = bootId;
    this.problem = problem;
    this.clock = clock;
    pluginDir = settings.paths().pluginDir();
    own =
        new OwnPools(
            settings.paths().stateDir(),
            new PodDirectories(settings.registryDir().resolveSibling("pods")));
  }

  /**
   * Returns when its work is done. It runs {@code ready} once the kubelet may start, unless it
   * returns first.
   */
  public void run(UnixRpc rpc, Runnable ready) throws IOException, InterruptedException {
    Plan plan = plan();
    if (plan.listings().isEmpty()) {
      return;
    }
    Path directory = Files.createDirectories(BootReport.directory(pluginDir));
    for (String name : Directories.names(directory)) {
      if (name.endsWith(".sock")) {
        Files.delete(directory.resolve(name));
      }
    }
    plan.listings().forEach(listing -> listing.answers().restoreDeviceInfo());
    try (Placeholders placeholders = new Placeholders(rpc, settings, own, plan.listings(), clock)) {
      placeholders.start(report(plan, ""));
      var _ = stopped.thenRun(placeholders::stop);
      LOG.info(
          "Waiting up to {} for the plugins of {}, from when the kubelet has admitted its pods",
          Durations.format(settings.timeout()),
          Text.some(plan.listings().stream().map(Listing::resource).toList(), 20));
      ready.run();
      placeholders.observeUntilAllHaveEnded();
      Wakeup stop = new Wakeup();
      var _ = stopped.thenRun(stop::signal);
      new LostPods(own.pods(), plan.listings(), clock)
          .await(stop)
          .ifPresent(lost -> {
            LOG.warn("{}", lost);
            placeholders.amendReport(report -> report.withProblem(lost));
          });
      // An older kubelet's pod-resources API also lists failed pods, so the watchdog would count
      // them as kept.
      placeholders.amendReport(report -> report.withoutUids(own.pods()::hasEnded));
    }
    LOG.info("Done");
  }

  public void stop() {
    stopped.complete(null);
  }

  /** If there is nothing to list, it logs and reports why. */
  private Plan plan() {
    Path checkpoint = pluginDir.resolve(Checkpoint.FILE);
    if (SocketState.of(settings.paths().kubeletSocket()) == SocketState.LISTENING
        || BootReport.isRunning(pluginDir)) {
      // A report of this boot stays as it is, because the plugin may still go by it.
      if (BootReport.read(pluginDir).filter(last -> last.bootId().equals(bootId)).isPresent()) {
        LOG.info("Nothing to do, because the kubelet or another holdfast-boot already runs");
        return NOTHING;
      }
      return skip(
          "the kubelet was running before it; add the kubelet's unit to Before= in a drop-in for"
              + " holdfast-boot.service");
    }
    if (Files.notExists(checkpoint)) {
      return skip(
          "there was no "
              + checkpoint
              + "; check HOLDFAST_PLUGIN_DIR, and that the unit starts after that directory is"
              + " mounted");
    }
    try {
      Plan plan = Plan.read(pluginDir, own, settings.vendors(), settings.deviceInfoDir());
      for (String name : plan.uncovered()) {
        LOG.info(
            "{} is held, and not covered; if another vendor's plugin serves it, add it to"
                + " HOLDFAST_BOOT_RESOURCES",
            Text.quote(name));
      }
      if (plan.listings().isEmpty()) {
        LOG.info("Nothing to do, because no covered resource has a device to list");
        report(plan, "").write(pluginDir);
      }
      return plan;
    } catch (IOException e) {
      return skip(
          checkpoint
              + " is damaged or in an unknown format ("
              + Text.shorten(Text.cause(e), 100)
              + "); delete the device pods, which have failed or run without their devices");
    }
  }

  private Plan skip(String why) {
    LOG.warn("Nothing to do, because {}", why);
    if (Files.isDirectory(pluginDir)) {
      report(NOTHING, why).write(pluginDir);
    }
    return NOTHING;
  }

  private BootReport report(Plan plan, String skipped) {
    Map<String, BootReport.Resource> resources = new TreeMap<>();
    for (Listing listing : plan.listings()) {
      resources.put(
          listing.resource(),
          new BootReport.Resource(listing.podUids().size(), listing.podUids(), State.WAITING));
    }
    String run = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    return new BootReport(run, bootId, skipped, problem, resources, plan.uncovered());
  }
}
