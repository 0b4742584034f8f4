package dev.holdfast.watchdog.diagnose;

import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.vendor.PluginSocket;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.proto.control.Role;
import dev.holdfast.watchdog.alarm.Circumstance;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Fault;
import dev.holdfast.watchdog.alarm.Finding;
import dev.holdfast.watchdog.alarm.Finding.Clear;
import dev.holdfast.watchdog.alarm.Finding.Unknown;
import dev.holdfast.watchdog.alarm.Finding.Verdict;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Subject.Check;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.DraView;
import dev.holdfast.watchdog.observe.KubeletView;
import dev.holdfast.watchdog.observe.PluginView;
import java.util.Optional;

/**
 * The backstop: is the resource seen to work? It goes by the observation and the expected count
 * alone, and reads no other rule's finding, so that a gap in those cannot hide an outage.
 */
record ServingRule(Evaluation eval, String resource) {

  Verdict evaluate() {
    Subject subject = Check.SERVING.of(resource);
    Counts counts = eval.counts(resource);
    if (isServing(counts)) {
      Finding.Ending ending =
          counts.listed().orElse(0) > 0 ? Finding.Ending.RECOVERED : Finding.Ending.GONE;
      return new Clear(subject, ending, counts.toString(), Optional.empty());
    }
    if (eval.isStarting(resource)) {
      return new Unknown(subject, Symptom.STARTING);
    }
    if (eval.observed.sent(resource).filter(ResourceStatus::getListing).isPresent()) {
      return new Unknown(subject, Symptom.LISTING);
    }
    Fault fault = eval.fault(Check.SERVING, resource, symptom(counts), Detail.of(detail()));
    return fault.given(
        DraView.isDriver(resource) ? Circumstance.DRA_DRIVER : Circumstance.MAY_SETTLE);
  }

  private boolean isServing(Counts counts) {
    int expected =
        counts.expected().orElse(counts.sent().orElse(eval.history(resource).hadDevices() ? 1 : 0));
    int listed = counts.listed().orElse(0);
    if (expected == 0 || isKubeletDown()) {
      return expected == 0;
    }
    if (eval.isThirdParty(resource)) {
      return listed >= expected && !isSilentDriver();
    }
    Optional<ResourceStatus> sent = eval.observed.sent(resource);
    boolean canAllocate = sent.map(ResourceStatus::getAllocateObstacle).orElse("").isEmpty();
    if (eval.observed.status().isPresent()
        && !eval.observed.hasRole(Role.ROLE_OWNER)
        && (!eval.observed.hasRole(Role.ROLE_SUCCESSOR) || sent.isEmpty())) {
      // In a rollout the other pod has the stream, and its config may give another count. Its own
      // watchdog checks that count.
      return listed > 0 && canAllocate;
    }
    return listed >= expected
        && canAllocate
        && sent.filter(status -> status.getStreaming() && !eval.observed.differsFrom(status))
            .isPresent();
  }

  /** A DRA driver's slices can outlast it, so they alone prove nothing. */
  private boolean isSilentDriver() {
    return DraView.isDriver(resource)
        && eval.observed
            .thirdParty()
            .sockets(resource)
            .filter(found -> found.live().stream().noneMatch(PluginSocket::answers))
            .isPresent();
  }

  /** While the kubelet is down, the Node keeps its last counts, so they prove nothing. */
  private boolean isKubeletDown() {
    KubeletView kubelet = eval.observed.kubelet();
    return kubelet.stalled() || (kubelet.listed().isEmpty() && lacksKubeletAndStream());
  }

  private boolean lacksKubeletAndStream() {
    return eval.observed.kubelet().state() != SocketState.LISTENING
        && eval.observed.sent(resource).filter(ResourceStatus::getStreaming).isEmpty();
  }

  private Symptom symptom(Counts counts) {
    if (!eval.isThirdParty(resource) && eval.observed.status().isEmpty()) {
      Symptom silent =
          eval.observed.isPluginRunnable() ? Symptom.PLUGIN_STARVED : Symptom.PLUGIN_FROZEN;
      return eval.observed.plugin() instanceof PluginView.Unresponsive
          ? silent
          : Symptom.PLUGIN_DOWN;
    }
    if (isKubeletDown() || lacksKubeletAndStream()) {
      return Symptom.KUBELET_DOWN;
    }
    return counts.listed().isEmpty() ? Symptom.UNVERIFIED : Symptom.UNPROVEN;
  }

  private String detail() {
    KubeletView kubelet = eval.observed.kubelet();
    if (kubelet.state() == SocketState.MISSING) {
      return "there is no "
          + kubelet.socket()
          + "; if the kubelet runs, check the chart's kubelet.devicePluginsDir";
    }
    return eval.observed
        .thirdParty()
        .dra()
        .filter(_ -> DraView.isDriver(resource))
        .flatMap(DraView::failure)
        .orElse("");
  }
}
