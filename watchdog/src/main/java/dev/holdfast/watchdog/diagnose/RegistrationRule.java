package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.control.Causes;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.Cause;
import dev.holdfast.proto.control.Obstacle;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.diagnose.AlertState.Delivery;
import dev.holdfast.watchdog.observe.KubeletView;
import java.time.Duration;
import java.util.Optional;

/**
 * Checks that the devices which Holdfast's plugin sent have reached the kubelet and the Node. If
 * not, it has the plugin register again, and in the end restarts it.
 *
 * <p>A resource is displaced when another process has registered the same name and exited. The
 * kubelet then counts 0 but leaves the plugin's stream open, so the plugin gets no sign of it.
 */
record RegistrationRule(
    Evaluation eval, PluginStatus plugin, ResourceStatus resource, Counts counts) {
  /**
   * Leaves the plugin time for its own retries, and a busy kubelet time to read a list. To register
   * again meanwhile would only give it one more to read.
   */
  static final Duration REGISTER_GRACE = Duration.ofSeconds(10);

  // The plugin and the kubelet are not asked at the same instant, so a fault is seen twice.
  private static final Duration CONFIRM_AFTER = Duration.ofMillis(400);
  // A competing plugin makes its socket up to this long before it registers.
  private static final Duration SOCKET_LEAD = Duration.ofSeconds(2);
  private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);
  private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
  private static final Duration MAX_BACKOFF_BY_NODE = Duration.ofMinutes(10);

  private record Finding(Symptom symptom, String detail, CompetingPlugins competitors) {}

  ResourceHistory.Update evaluate(ResourceHistory before) {
    Optional<ResourceHistory.Registration> latest = before.lastRegistration();
    if (resource.getRegistration() != 0) {
      // A resource's first registration is not worth an event.
      latest.filter(old -> !old.equals(registration())).ifPresent(this::reportNewRegistration);
      latest = Optional.of(registration());
    }
    Finding finding = diagnose(before.registration(), before.competitors());
    return new ResourceHistory.Update(
        new ResourceHistory(
            alertAndRepair(before.registration(), finding),
            latest,
            before.deviceCount(),
            before.serving(),
            finding.competitors(),
            before.reconnect(),
            before.hadDevices() || resource.getHealthy() > 0),
        finding.detail());
  }

  private void reportNewRegistration(ResourceHistory.Registration old) {
    Cause cause = resource.getCause();
    // One process registers several times in the course of a handover.
    if (cause != Cause.CAUSE_HANDOVER || !old.instance().equals(plugin.getInstance())) {
      String devices = Text.count(resource.getHealthy(), "healthy device");
      eval.emit(
          Reason.REREGISTERED,
          "%s was registered again with %s, because %s."
              .formatted(resource.getName(), devices, Causes.describe(cause)));
    }
    if (Repair.SELF_REPAIRS.contains(cause)) {
      Optional<Duration> took = Optional.of(Duration.ofNanos(resource.getOutageMicros() * 1000));
      eval.repairs.add(
          new Repair(
              eval.now, resource.getName(), Repair.label(cause), Repair.Kind.REREGISTER, took));
    }
  }

  private Finding diagnose(AlertState before, CompetingPlugins competitors) {
    if (!eval.observed.hasRole(Role.ROLE_OWNER, Role.ROLE_SUCCESSOR)) {
      return new Finding(Symptom.HANDOVER, "", competitors);
    }
    if (eval.isPaused() || resource.getDormant()) {
      return new Finding(eval.isPaused() ? Symptom.PAUSED : Symptom.HEALTHY, "", competitors);
    }
    // A full count proves nothing without a stream: Allocate could still fail.
    if (!resource.getStreaming()) {
      return diagnoseMissingStream(competitors);
    }
    if (hidesDisplacement(before)) {
      return new Finding(Symptom.DISPLACED, "", competitors);
    }
    return eval.observed.differsFrom(resource)
        ? diagnoseDifference(before, competitors)
        : diagnoseAgreement(competitors);
  }

  private Finding diagnoseMissingStream(CompetingPlugins competitors) {
    KubeletView kubelet = eval.observed.kubelet();
    String detail = resource.getObstacleDetail();
    if (plugin.getFolderDeleted()) {
      return new Finding(Symptom.FOLDER_DELETED, detail, competitors);
    }
    if (resource.getObstacle() == Obstacle.OBSTACLE_PERMISSION_DENIED) {
      return new Finding(Symptom.PERMISSION_DENIED, detail, competitors);
    }
    if (kubelet.state() == SocketState.MISSING) {
      String advice = "; if the kubelet runs, check the chart's kubelet.devicePluginsDir";
      detail = "there is no " + kubelet.socket() + advice;
    }
    // A stalled kubelet accepts connections and answers nobody.
    boolean stalled =
        resource.getObstacle() == Obstacle.OBSTACLE_NO_KUBELET && counts.kubelet().isEmpty();
    Symptom symptom = kubelet.isDown() || stalled ? Symptom.KUBELET_DOWN : Symptom.NO_STREAM;
    return new Finding(symptom, detail, competitors);
  }

  private Finding diagnoseDifference(AlertState before, CompetingPlugins competitors) {
    // A socket that is suspected only by timing may be an unrelated plugin's, and never go away.
    if (before.symptom() == Symptom.CONTESTED && competitors.isByTimingOnly(resource.getName())) {
      Duration timeout = grace(before).plus(eval.policy.nodeGrace());
      eval.requeueWhenLasted(before, timeout);
      if (eval.hasLasted(before, timeout)) {
        competitors = CompetingPlugins.after(eval.now);
      }
    }
    CompetingPlugins next =
        competitors.next(
            resource.getName(),
            eval.observed.kubelet().otherSockets(),
            counts.listed().orElseThrow(),
            before.attempts().count(),
            eval.now);
    if (next.suspect().isPresent()) {
      String socket = Text.quote(next.suspect().get().name());
      return new Finding(Symptom.CONTESTED, "its socket is " + socket, next);
    }
    return new Finding(
        counts.kubelet().isPresent() ? Symptom.DISPLACED : Symptom.PROBABLY_DISPLACED, "", next);
  }

  private Finding diagnoseAgreement(CompetingPlugins competitors) {
    Symptom symptom = Symptom.UNVERIFIED;
    if (counts.listed().isPresent()) {
      boolean nodeAgrees = counts.node().orElse(resource.getHealthy()) == resource.getHealthy();
      symptom = nodeAgrees ? Symptom.HEALTHY : Symptom.NODE_STALE;
      // The list is still the plugin's, so no socket older than this is a competitor's.
      Duration lag = counts.kubelet().isPresent() ? SOCKET_LEAD : eval.policy.nodeGrace();
      competitors = CompetingPlugins.after(eval.now.minus(lag));
    }
    return resource.getAllocateObstacle().isEmpty() || resource.getHealthy() == 0
        ? new Finding(symptom, "", competitors)
        : new Finding(Symptom.ALLOCATE_FAILING, resource.getAllocateObstacle(), competitors);
  }

  /**
   * Whether the plugin has sent a changed list since this registration was displaced. The kubelet
   * counts those devices, but still sends Allocate to the process that has gone.
   */
  private boolean hidesDisplacement(AlertState before) {
    return before.occurrence() instanceof AlertState.Occurrence.OfList list
        && list.delivery() == Delivery.EMPTIED
        && list.registration().equals(registration())
        && list.digest() != resource.getHealthyDigest();
  }

  private AlertState alertAndRepair(AlertState before, Finding finding) {
    Symptom symptom = finding.symptom();
    AlertState state = before.withSymptom(symptom, occurrence(before, symptom), eval.now);
    if (symptom == Symptom.NO_STREAM && before.symptom() != symptom && eval.policy.repairs()) {
      eval.actions.add(new Action.Wake());
    }
    if (symptom.isFault()) {
      if (eval.hasLasted(state, grace(state))) {
        String problem =
            resource.getName() + ": " + symptom.describe(finding.detail()) + " (" + counts + ").";
        if (state.isFiring(symptom)) {
          return repair(state.notClear(), problem);
        }
        eval.emit(symptom.reason(), problem + " " + plan(finding));
        return repair(state.fired(), problem);
      }
      eval.requeueWhenLasted(state, grace(state));
      if (state.awaitsList()) {
        // A loss gets the short grace only once the list's arrival has been seen.
        eval.requeueWhenLasted(state, CONFIRM_AFTER);
        eval.requeueAt(eval.now.plus(Evaluation.SETTLE));
      }
    }
    // Without the kubelet's count, the Node may still show the one from before the fault.
    boolean lagging = counts.kubelet().isEmpty() && state.isFiring(Symptom.DISPLACED);
    Duration settle = lagging ? eval.policy.nodeGrace() : Evaluation.SETTLE;
    return isClear(state) ? eval.resolveAfter(settle, resource.getName(), state) : state.notClear();
  }

  private AlertState.Occurrence occurrence(AlertState before, Symptom symptom) {
    if (hidesDisplacement(before)) {
      return before.occurrence();
    }
    return symptom == Symptom.NO_STREAM
        ? new AlertState.Occurrence.OfProcess(plugin.getInstance())
        : new AlertState.Occurrence.OfList(
            registration(), resource.getHealthyDigest(), delivery(before, symptom));
  }

  private Delivery delivery(AlertState before, Symptom symptom) {
    if (counts.kubelet().isPresent() && !eval.observed.differsFrom(resource)) {
      return Delivery.LISTED;
    }
    if (before.occurrence() instanceof AlertState.Occurrence.OfList list
        && list.delivery() != Delivery.SENT
        && list.registration().equals(registration())
        && list.digest() == resource.getHealthyDigest()) {
      boolean emptied = symptom == Symptom.DISPLACED && counts.kubelet().orElse(1) == 0;
      return emptied ? Delivery.EMPTIED : Delivery.LISTED;
    }
    return Delivery.SENT;
  }

  private Duration grace(AlertState state) {
    Symptom symptom = state.symptom();
    boolean byNode =
        resource.getStreaming()
            && counts.kubelet().isEmpty()
            && symptom != Symptom.ALLOCATE_FAILING;
    if (byNode || symptom == Symptom.NODE_STALE) {
      return eval.policy.nodeGrace();
    }
    return symptom == Symptom.NO_STREAM || state.awaitsList()
        ? Durations.min(REGISTER_GRACE, eval.policy.nodeGrace())
        : CONFIRM_AFTER;
  }

  /** Whether the fault of the firing alert is absent. */
  private boolean isClear(AlertState state) {
    return switch (state.symptom()) {
      // After a handover the other pod's watchdog diagnoses, and ServingRule still applies here.
      case HEALTHY, HANDOVER -> true;
      case NODE_STALE -> !state.isFiring(Symptom.NODE_STALE);
      // No count is known, but there is a stream again, which is all that these faults lacked.
      case UNVERIFIED ->
          state.isFiring(
              Symptom.NO_STREAM,
              Symptom.PERMISSION_DENIED,
              Symptom.FOLDER_DELETED,
              Symptom.PLUGIN_DOWN,
              Symptom.PLUGIN_CRASHING,
              Symptom.PLUGIN_FROZEN);
      default -> false;
    };
  }

  private String plan(Finding finding) {
    return switch (finding.symptom()) {
      case CONTESTED ->
          finding.competitors().isByTimingOnly(resource.getName())
              ? "Remove that plugin from this node. The socket's name does not prove it, so the"
                  + " plugin is asked to register again after "
                  + Durations.format(eval.policy.nodeGrace())
                  + "."
              : "Nothing is done while it runs, since the two would only displace each other."
                  + " Remove that plugin from this node.";
      case NODE_STALE ->
          "Nothing is done, since the plugin is not at fault. Check the kubelet's connection to"
              + " the API server.";
      case PERMISSION_DENIED, ALLOCATE_FAILING -> "The plugin keeps trying.";
      case FOLDER_DELETED ->
          eval.unlessObserving("Restarting the plugin, to mount the folder anew.");
      default -> eval.unlessObserving("Asking the plugin to register again.");
    };
  }

  private AlertState repair(AlertState state, String problem) {
    if (!Repair.Kind.REREGISTER.symptoms.contains(state.symptom()) || !eval.policy.repairs()) {
      return state;
    }
    if (!eval.hasReached(state.attempts().nextAt())) {
      eval.requeueAt(state.attempts().nextAt());
      return state;
    }
    eval.recordFailedRepair(resource.getName(), state);
    int attempts = state.attempts().count();
    // A restart can fail pods, so the Node's count alone, which may be stale, never justifies one.
    boolean byNode = state.symptom() == Symptom.PROBABLY_DISPLACED;
    if (!byNode && attempts >= eval.policy.reregisterLimit()) {
      String why = problem + " Registering again has failed " + Text.count(attempts, "time") + ".";
      String instead = "the watchdog goes on asking the plugin to register, slowly";
      if (eval.tryRestart(new Action.Exit(plugin.getInstance(), why), why, instead)) {
        return state.withAttempt(Repair.Kind.EXIT, 0, eval.now.plus(REGISTER_GRACE));
      }
    }
    eval.actions.add(
        resource.getStreaming()
            ? new Action.Reregister(
                resource.getName(), plugin.getInstance(), resource.getRegistration())
            : new Action.Wake());
    eval.requeueAt(eval.now.plus(CONFIRM_AFTER));
    Duration backoff =
        byNode
            ? Durations.backOff(eval.policy.nodeGrace(), attempts, MAX_BACKOFF_BY_NODE)
            : Durations.backOff(FIRST_BACKOFF, attempts, MAX_BACKOFF);
    return state.withAttempt(Repair.Kind.REREGISTER, attempts + 1, eval.now.plus(backoff));
  }

  private ResourceHistory.Registration registration() {
    return new ResourceHistory.Registration(plugin.getInstance(), resource.getRegistration());
  }
}
