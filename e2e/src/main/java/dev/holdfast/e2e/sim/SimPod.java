package dev.holdfast.e2e.sim;

import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.diagnose.Action;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.diagnose.Verdict;
import dev.holdfast.watchdog.observe.PluginView;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;

/** Both containers. The watchdog's decisions are the production {@link Diagnosis}. */
final class SimPod {
  private static final Policy POLICY =
      new Policy(true, false, Duration.ofSeconds(35), Duration.ZERO, Duration.ofSeconds(10), 3);
  private static final Duration POLL = Duration.ofSeconds(5);
  private static final Duration GATHER = Duration.ofMillis(150);

  SimPlugin plugin;
  private final SimNode node;
  private SimProcess watchdog;
  private History history;
  private Runnable cancelLook = () -> {};
  private Instant nextLook = Instant.MAX;
  private boolean deleted;

  SimPod(SimNode node) {
    this.node = node;
    watchdog = new SimProcess(node.time);
    history = History.startingAt(node.time.instant());
    plugin = newPlugin();
    lookWithin(GATHER);
  }

  void killPlugin() {
    if (plugin.process.isAlive()) {
      plugin.end();
      lookWithin(GATHER);
      restartLater(() -> plugin = newPlugin());
    }
  }

  void killWatchdog() {
    if (watchdog.isAlive()) {
      watchdog.end();
      restartLater(() -> {
        watchdog = new SimProcess(node.time);
        history = History.startingAt(node.time.instant());
        nextLook = Instant.MAX;
        lookWithin(GATHER);
      });
    }
  }

  void delete() {
    deleted = true;
    plugin.end();
    watchdog.end();
  }

  void folderChanged() {
    plugin.process.soon(plugin::wake);
    lookWithin(GATHER);
  }

  private SimPlugin newPlugin() {
    return new SimPlugin(node, () -> watchdog.isAlive(), () -> lookWithin(GATHER));
  }

  /** Only a running kubelet restarts a container, after its back-off. */
  private void restartLater(Runnable start) {
    node.time.after(
        Duration.ofMillis(node.random.nextInt(500, 20_000)),
        () -> {
          if (!deleted && node.kubelet.isUp()) {
            start.run();
          } else if (!deleted) {
            restartLater(start);
          }
        });
  }

  private void lookWithin(Duration delay) {
    if (node.time.instant().plus(delay).isBefore(nextLook)) {
      cancelLook.run();
      nextLook = node.time.instant().plus(delay);
      cancelLook = watchdog.after(delay, this::look);
    }
  }

  private void look() {
    nextLook = Instant.MAX;
    PluginView view =
        !plugin.process.isAlive()
            ? new PluginView.Absent()
            : plugin
                .process
                .frozenAt()
                .<PluginView>map(PluginView.Silent::new)
                .orElseGet(() -> new PluginView.Answering(plugin.status()));
    Verdict verdict =
        Diagnosis.of(node.observe(view), Map.of(), node.budgetLeft(), POLICY, history);
    history = verdict.history();
    node.warnings +=
        verdict.notices().stream().filter(notice -> notice.reason().isWarning()).count();
    verdict.actions().forEach(this::apply);
    lookWithin(Durations.min(verdict.lookAgain().orElse(POLL), POLL));
  }

  private void apply(Action action) {
    node.actions++;
    node.trace(action.toString());
    SimPlugin target = plugin;
    switch (action) {
      case Action.Wake _ -> target.process.soon(target::wake);
      case Action.Reregister request ->
          target.process.soon(() -> {
            target.handover.look();
            var _ = target.registrar.reregister(request.registration());
          });
      case Action.Exit _ -> {
        node.exits.add(node.time.instant());
        killPlugin();
      }
      case Action.Kill _ -> {
        node.require(
            target.process.frozenAt().isPresent(), "a plugin that was not frozen was killed");
        killPlugin();
      }
      case Action.DeletePod _, Action.Remount _ ->
          node.require(false, "nothing called for " + action);
    }
  }
}
