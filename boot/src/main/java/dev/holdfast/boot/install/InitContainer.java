package dev.holdfast.boot.install;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.boot.BootInstall;
import dev.holdfast.common.boot.BootInstall.Outcome;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the {@link Installer} for the chart. The plugin starts only once the init container has
 * succeeded, so every failure is left to the watchdog to report.
 *
 * @param deadline bounds the wait for a file system that does not answer
 */
public record InitContainer(Installer installer, NodePaths paths, Duration deadline) {
  private static final Logger LOG = LoggerFactory.getLogger(InitContainer.class);
  private static final String PLACE = "boot-place.json";

  /** {@code ignored} describes the settings that could not be used. */
  public void install(Map<String, String> variables, List<Path> reads, List<String> ignored)
      throws InterruptedException {
    AtomicBoolean wasEnabled = new AtomicBoolean();
    Optional<String> failure =
        attempt(() -> {
          Installer earlier = earlier();
          wasEnabled.set(installer.isEnabled() || earlier.isEnabled());
          installer.install(variables, reads);
          place()
              .write(
                  Json.object()
                      .with("dir", installer.dir().toString())
                      .with("unitDir", installer.unitDir().toString()));
          installer.removeCopyOf(earlier);
          return true;
        });
    List<String> problems = new ArrayList<>();
    ignored.forEach(setting ->
        problems.add(
            "it has used the default in place of a bad value in the chart's boot ("
                + setting
                + ")"));
    failure.ifPresent(cause ->
        problems.add(
            (wasEnabled.get()
                    ? "only the host's earlier copy covers reboots"
                    : "reboots are not covered")
                + ", because the installation failed ("
                + cause
                + "). The host must be able to write boot.dir and boot.unitDir, and systemd must"
                + " read the second. Correct them, or turn boot.enabled off. To try again as it is,"
                + " delete this pod"));
    Outcome added = failure.isEmpty() ? Outcome.ADDED : Outcome.NOT_ADDED;
    report(wasEnabled.get() ? Outcome.KEPT : added, String.join("; ", problems));
  }

  public void uninstall() throws InterruptedException {
    Optional<String> failure =
        attempt(() -> {
          installer.removeCopyOf(earlier());
          installer.uninstall(BootReport.directory(paths.pluginDir()));
          Files.deleteIfExists(installer.host().resolve(paths.stateDir().resolve(PLACE)));
          return true;
        });
    report(
        Outcome.REMOVED,
        failure
            .map(cause ->
                "the removal failed ("
                    + cause
                    + "). Delete its unit and boot.dir on the host, and turn boot.remove off")
            .orElse(""));
  }

  /** The installer as it last ran on this host, when the chart's values may have been others. */
  private Installer earlier() throws IOException {
    JsonValue stored = place().read();
    return stored.isPresent()
        ? new Installer(
            installer.home(),
            installer.host(),
            Path.of(stored.get("dir").text()),
            Path.of(stored.get("unitDir").text()))
        : installer;
  }

  private StateFile place() throws IOException {
    return new StateFile(installer.host().resolve(paths.stateDir()), PLACE);
  }

  /** Returns the cause of a failure. */
  private Optional<String> attempt(Callable<Boolean> change) throws InterruptedException {
    FutureTask<Boolean> task = new FutureTask<>(change);
    Thread.ofPlatform().name("installer").daemon().start(task);
    try {
      task.get(deadline.toMillis(), TimeUnit.MILLISECONDS);
      return Optional.empty();
    } catch (ExecutionException e) {
      // The operator knows the host's paths, and not the container's.
      return Optional.of(
          Text.cause(requireNonNull(e.getCause())).replace(installer.host().mount() + "/", "/"));
    } catch (TimeoutException e) {
      return Optional.of("the host's files did not answer within " + Durations.format(deadline));
    }
  }

  private void report(Outcome outcome, String problem) {
    if (!problem.isEmpty()) {
      LOG.error("The pod starts all the same, but {}", problem);
    }
    new BootInstall(outcome, problem).write(paths);
  }
}
