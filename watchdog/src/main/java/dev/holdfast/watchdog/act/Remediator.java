package dev.holdfast.watchdog.act;

import dev.holdfast.common.text.Text;
import dev.holdfast.proto.control.ControlGrpc;
import dev.holdfast.proto.control.ExitRequest;
import dev.holdfast.proto.control.Nothing;
import dev.holdfast.proto.control.ReregisterRequest;
import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import dev.holdfast.watchdog.allocatable.AllocatableSync;
import dev.holdfast.watchdog.kube.PodDeleter;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.PluginClient;
import dev.holdfast.watchdog.thirdparty.Reconnector;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the actions of a diagnosis, and makes an event for each restart and reconnect. */
public record Remediator(
    Optional<PluginClient> plugin,
    Optional<PodDeleter> pods,
    Optional<Reconnector> reconnector,
    Optional<AllocatableSync> allocatable,
    RestartBudget budget,
    Runnable exitWatchdog) {
  private static final Logger LOG = LoggerFactory.getLogger(Remediator.class);

  public int budgetLeft() {
    return budget.left();
  }

  /**
   * The plugin has no access to the API server, and needs the labels to choose its config files.
   */
  public void sendNodeLabels(Observation observed) {
    if (observed.status().isPresent() && observed.labels().isPresent()) {
      String instance = observed.status().get().getInstance();
      plugin.orElseThrow().sendLabels(instance, observed.labels().get());
    }
  }

  /** Passes on what the operator has said in WATCHDOG_EXPECT, so it is no repair. */
  public void confirmLoss(String resource) {
    plugin.ifPresent(client -> client.confirmLoss(resource));
  }

  public void removeLinks(Observation observed) {
    reconnector.ifPresent(each -> each.removeLinks(observed));
  }

  /** {@code ended} are the resources that the action takes away for a while. */
  public Optional<NodeEvent> apply(Action action, Set<String> ended) {
    return switch (action) {
      case Action.Wake _ -> {
        call(stub -> stub.wake(Nothing.getDefaultInstance()));
        yield Optional.empty();
      }
      case Action.Reregister(String resource, String instance, long registration) -> {
        var request = ReregisterRequest.newBuilder().setResource(resource).setInstance(instance);
        call(stub -> stub.reregister(request.setRegistration(registration).build()));
        yield Optional.empty();
      }
      case Action.RegisterAgain(String resource) -> {
        var request = ReregisterRequest.newBuilder().setResource(resource).setPrecaution(true);
        call(stub -> stub.reregister(request.build()));
        yield Optional.empty();
      }
      case Action.Exit exit -> exit(exit, ended);
      case Action.Kill kill -> Optional.of(kill(kill));
      case Action.DeletePod delete -> pods.map(deleter -> deletePod(deleter, delete, ended));
      case Action.Reconnect reconnect -> Optional.of(reconnect(reconnect));
      case Action.Remount(Path directory) -> {
        LOG.warn(
            "{} was deleted on the host; exiting, so that the new container mounts it anew",
            directory);
        exitWatchdog.run();
        yield Optional.empty();
      }
    };
  }

  private void call(Function<ControlGrpc.ControlBlockingStub, Object> request) {
    plugin.ifPresent(client -> client.call(request));
  }

  private Optional<NodeEvent> exit(Action.Exit exit, Set<String> ended) {
    if (!budget.trySpend()) {
      return Optional.empty();
    }
    allocatable.ifPresent(sync -> sync.beforeRestart(ended));
    // The reply can be lost to the exit itself, so its absence proves nothing.
    var request = ExitRequest.newBuilder().setInstance(exit.instance()).setReason(exit.why());
    call(stub -> stub.exit(request.build()));
    String message = exit.why() + " The plugin was told to exit; " + describeBudget();
    return Optional.of(new NodeEvent(Reason.PLUGIN_RESTARTED, message));
  }

  private NodeEvent kill(Action.Kill kill) {
    boolean killed = plugin.filter(client -> client.process().kill()).isPresent();
    return killed
        ? new NodeEvent(Reason.PLUGIN_RESTARTED, kill.why() + " The watchdog has killed it.")
        : new NodeEvent(
            Reason.PLUGIN_DOWN,
            kill.why()
                + " The watchdog cannot kill it: set shareProcessNamespace in the pod, and run both"
                + " containers under one UID.");
  }

  private NodeEvent deletePod(PodDeleter deleter, Action.DeletePod delete, Set<String> ended) {
    try {
      PodDeleter.Pod pod = deleter.find(delete.pod());
      if (!budget.trySpend()) {
        return new NodeEvent(
            Reason.REPAIR_BUDGET_SPENT,
            delete.why() + " WATCHDOG_RESTART_BUDGET allows no more restarts for now.");
      }
      allocatable.ifPresent(sync -> sync.beforeRestart(ended));
      deleter.delete(pod);
      String message = delete.why() + " The pod " + pod + " was deleted; " + describeBudget();
      return new NodeEvent(Reason.PLUGIN_RESTARTED, message);
    } catch (IOException e) {
      allocatable.ifPresent(sync -> sync.cancelRestart(ended));
      return new NodeEvent(
          Reason.PLUGIN_DOWN, delete.why() + " No pod was deleted: " + e.getMessage() + ".");
    }
  }

  private NodeEvent reconnect(Action.Reconnect action) {
    String socket = " Its socket " + action.socket().name();
    try {
      reconnector.orElseThrow().reconnect(action.resource(), action.socket());
      return new NodeEvent(
          Reason.PLUGIN_RECONNECTED,
          action.why()
              + socket
              + " was registered again, with no restart. This plugin may now miss a health change,"
              + " and should be restarted when convenient.");
    } catch (IOException e) {
      return new NodeEvent(
          Reason.RESOURCE_LOST,
          action.why() + socket + " was not registered: " + e.getMessage() + ".");
    }
  }

  private String describeBudget() {
    return "the budget allows " + Text.count(budget.left(), "more restart") + " this hour.";
  }
}
