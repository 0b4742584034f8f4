package dev.holdfast.watchdog.act;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ExitRequest;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.ReregisterRequest;
import dev.holdfast.watchdog.diagnose.Action;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Reason;
import dev.holdfast.watchdog.kube.PodDeleter;
import dev.holdfast.watchdog.observe.PluginClient;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalInt;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out actions, and says what came of the drastic ones. */
public final class Remediator {
  private static final Logger LOG = LoggerFactory.getLogger(Remediator.class);

  private final Optional<PluginClient> plugin;
  private final Optional<PodDeleter> pods;
  private final RestartBudget budget;
  private final Runnable exitWatchdog;

  public Remediator(
      Optional<PluginClient> plugin,
      Optional<PodDeleter> pods,
      RestartBudget budget,
      Runnable exitWatchdog) {
    this.plugin = plugin;
    this.pods = pods;
    this.budget = budget;
    this.exitWatchdog = exitWatchdog;
  }

  public int budgetLeft() {
    return budget.left();
  }

  public Optional<NodeEvent> apply(Action action) {
    return switch (action) {
      case Action.Wake _ -> {
        plugin.ifPresent(link -> link.call(stub -> stub.wake(Nothing.getDefaultInstance())));
        yield Optional.empty();
      }
      case Action.Reregister(String resource, String instance, long registration) -> {
        ReregisterRequest request =
            ReregisterRequest.newBuilder()
                .setResource(resource)
                .setInstance(instance)
                .setRegistration(registration)
                .build();
        plugin.ifPresent(link -> link.call(stub -> stub.reregister(request)));
        yield Optional.empty();
      }
      case Action.Exit exit -> exit(exit);
      case Action.Kill kill -> Optional.of(kill(kill));
      case Action.DeletePod delete -> pods.map(deleter -> deletePod(deleter, delete));
      case Action.Remount remount -> {
        LOG.warn(
            "{} was deleted on the host; exiting, so that the new container mounts it anew",
            remount.directory());
        exitWatchdog.run();
        yield Optional.empty();
      }
    };
  }

  private Optional<NodeEvent> exit(Action.Exit exit) {
    if (!budget.spend()) {
      return Optional.empty();
    }
    // The reply can be lost to the exit itself, so its absence proves nothing.
    plugin.ifPresent(link ->
        link.call(stub ->
            stub.exit(
                ExitRequest.newBuilder()
                    .setInstance(exit.instance())
                    .setReason(exit.why())
                    .build())));
    return Optional.of(
        new NodeEvent(
            Reason.PLUGIN_RESTARTED, exit.why() + " The plugin was told to exit; " + left()));
  }

  private NodeEvent kill(Action.Kill kill) {
    OptionalInt pid = plugin.map(PluginClient::pid).orElse(OptionalInt.empty());
    boolean killed =
        pid.isPresent()
            && ProcessHandle.of(pid.getAsInt())
                .filter(process -> !process.equals(ProcessHandle.current()))
                .map(ProcessHandle::destroyForcibly)
                .orElse(false);
    return killed
        ? new NodeEvent(Reason.PLUGIN_RESTARTED, kill.why() + " The watchdog has killed it.")
        : new NodeEvent(
            Reason.PLUGIN_DOWN,
            kill.why()
                + " The watchdog cannot kill it: set shareProcessNamespace in the pod, and run both"
                + " containers under one UID.");
  }

  private NodeEvent deletePod(PodDeleter deleter, Action.DeletePod delete) {
    try {
      PodDeleter.Pod pod = deleter.find();
      if (!budget.spend()) {
        return new NodeEvent(
            Reason.REPAIR_BUDGET_SPENT,
            delete.why() + " WATCHDOG_RESTART_BUDGET allows no more restarts for now.");
      }
      deleter.delete(pod);
      return new NodeEvent(
          Reason.PLUGIN_RESTARTED, delete.why() + " The pod " + pod + " was deleted; " + left());
    } catch (IOException e) {
      return new NodeEvent(
          Reason.PLUGIN_DOWN, delete.why() + " No pod was deleted: " + e.getMessage() + ".");
    }
  }

  private String left() {
    return "the budget allows " + Text.count(budget.left(), "more restart") + " this hour.";
  }
}
