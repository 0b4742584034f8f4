package dev.holdfast.plugin.core.control;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.process.Launch;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.api.Preparer;
import dev.holdfast.plugin.core.deviceplugin.Resources;
import dev.holdfast.plugin.core.handover.Handover;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import dev.holdfast.plugin.core.model.Snapshot.FileReport;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.Explanation;
import dev.holdfast.proto.control.Explanations;
import dev.holdfast.proto.control.NodeFault;
import dev.holdfast.proto.control.PluginStatus;
import dev.holdfast.proto.control.ResourceStatus;
import java.util.List;

/** Puts the plugin's state into the control protocol's terms. It runs on the event loop. */
public record StatusReport(
    String instance, Resources resources, Handover handover, NodeChecks checks) {
  private static final String VERSION = Launch.version();
  private static final int MAX_MESSAGES = 50;
  private static final int MAX_EXPLANATION_LINES = 200;

  /** Everything but whether the directory is deleted, which needs the disk. */
  public PluginStatus.Builder status() {
    handover.updateReadiness();
    Snapshot snapshot = resources.snapshot();
    HardwareReport hardware = new HardwareReport(snapshot.pools());
    PluginStatus.Builder status =
        PluginStatus.newBuilder()
            .setInstance(instance)
            .setVersion(VERSION)
            .setRole(handover.role())
            .setReady(handover.isReady())
            .addAllResources(
                resources.status().stream()
                    .map(this::withAllocateObstacle)
                    .map(hardware::addTo)
                    .toList())
            .addAllWarnings(messages(snapshot.problems(), Problem.Severity.WARNING));
    checks.describe(status);
    resources
        .longRestart()
        .ifPresent(cost ->
            status.addFaults(
                Preparer.fault(
                    NodeFault.Kind.SLOW_KUBELET,
                    "about "
                        + Text.count(cost.toMinutes(), "minute")
                        + " of CPU time, because pods hold so many IDs. Turn the kubelet's feature"
                        + " gates ResourceHealthStatus and ResourceHealthStatusMessage off, or make"
                        + " the shared CPU pool smaller")));
    for (FileReport file : snapshot.files()) {
      status.addConfigFiles(
          ConfigFileStatus.newBuilder()
              .setName(file.name())
              .setFingerprint(file.fingerprint())
              .setSha256(file.sha256())
              .setServingLastGood(file.lastGood())
              .addAllErrors(messages(file.problems(), Problem.Severity.ERROR))
              .addAllErrorLocations(
                  file.problems().stream()
                      .filter(Problem::isError)
                      .limit(MAX_MESSAGES)
                      .map(error -> error.location().toString())
                      .toList())
              .addAllWarnings(messages(file.problems(), Problem.Severity.WARNING))
              .addAllResources(file.resources().stream().map(ResourceName::toString).toList()));
    }
    snapshot.general().stream()
        .filter(Problem::isError)
        .forEach(problem ->
            status.addConfigFiles(
                ConfigFileStatus.newBuilder()
                    .setName(problem.location().file())
                    .addErrors(problem.message())
                    .addErrorLocations(problem.location().toString())
                    .setServingLastGood(!snapshot.published().isEmpty())));
    return status;
  }

  Explanations explanations() {
    Explanations.Builder explanations = Explanations.newBuilder();
    for (Pool pool : resources.snapshot().pools()) {
      explanations.addResources(
          Explanation.newBuilder()
              .setResource(pool.name().toString())
              .addAllLines(pool.explanation().stream().limit(MAX_EXPLANATION_LINES).toList()));
    }
    return explanations.build();
  }

  private ResourceStatus withAllocateObstacle(ResourceStatus resource) {
    String obstacle = checks.allocateObstacle(resource.getName());
    return obstacle.isEmpty()
        ? resource
        : resource.toBuilder().setAllocateObstacle(obstacle).build();
  }

  private static List<String> messages(List<Problem> problems, Problem.Severity severity) {
    return problems.stream()
        .filter(problem -> problem.severity() == severity)
        .map(Problem::message)
        .limit(MAX_MESSAGES)
        .toList();
  }
}
