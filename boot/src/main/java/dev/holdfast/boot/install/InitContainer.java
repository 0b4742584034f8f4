package dev.holdfast.boot.install;

import static java.util.Objects.requireNonNull;

import dev.holdfast.common.boot.BootInstall;
import dev.holdfast.common.boot.BootInstall.Outcome;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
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

  /** {@code ignored} describes the settings that could not be used. */
  public void install(Map<String, String> variables, List<Path> reads, List<String> ignored)
      throws InterruptedException {
    AtomicBoolean wasEnabled = new AtomicBoolean();
    Optional<String> failure =
        attempt(() -> {
          wasEnabled.set(installer.isEnabled());
          installer.install(variables, reads);
          return true;
        });
    List<String> problems = new ArrayList<>(ignored);
    failure.ifPresent(cause ->
        problems.add(
            (wasEnabled.get() ? "the host keeps the copy that it had" : "reboots are not covered")
                + ", because the installation failed ("
                + cause
                + "). Set boot.dir and boot.unitDir to directories that the host can write, or turn"
                + " boot.enabled off. To try again as it is, delete this pod"));
    Outcome added = failure.isEmpty() ? Outcome.ADDED : Outcome.NOT_ADDED;
    report(wasEnabled.get() ? Outcome.KEPT : added, String.join("; ", problems));
  }

  public void uninstall() throws InterruptedException {
    Optional<String> failure =
        attempt(() -> {
          installer.uninstall(BootReport.directory(paths.pluginDir()));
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
