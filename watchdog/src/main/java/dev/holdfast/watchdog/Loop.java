package dev.holdfast.watchdog;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.watchdog.act.LateStart;
import dev.holdfast.watchdog.act.Remediator;
import dev.holdfast.watchdog.diagnose.ConfigRule;
import dev.holdfast.watchdog.diagnose.Diagnosis;
import dev.holdfast.watchdog.diagnose.DiagnosisResult;
import dev.holdfast.watchdog.diagnose.History;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import dev.holdfast.watchdog.diagnose.Policy;
import dev.holdfast.watchdog.expect.Expectations;
import dev.holdfast.watchdog.observe.Observation;
import dev.holdfast.watchdog.observe.Observer;
import dev.holdfast.watchdog.observe.PluginClient;
import dev.holdfast.watchdog.status.NodeStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Observe, diagnose, act, report. Events only wake it, so a missed one costs time and nothing else.
 */
final class Loop {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);

  private final Policy policy;
  private final Observer observer;
  private final Expectations expectations;
  private final Remediator remedies;
  private final StateDirectory state;
  private final LateStart lateStart;
  private final Optional<PluginClient> plugin;
  private final Optional<Cluster> cluster;
  private History history;

  Loop(
      Policy policy,
      Observer observer,
      Expectations expectations,
      Remediator remedies,
      StateDirectory state,
      LateStart lateStart,
      Optional<PluginClient> plugin,
      Optional<Cluster> cluster,
      Instant now) {
    this.policy = policy;
    this.observer = observer;
    this.expectations = expectations;
    this.remedies = remedies;
    this.state = state;
    this.lateStart = lateStart;
    this.plugin = plugin;
    this.cluster = cluster;
    this.history = History.startingAt(now);
  }

  /** A new pod leaves the Node's condition to the old one until it has {@code passedGate}. */
  NodeStatus turn(boolean passedGate) {
    Observation seen = observer.look(expectations.named(), state.flush());
    seen.status()
        .ifPresent(status ->
            seen.labels()
                .ifPresent(
                    labels -> plugin.orElseThrow().shareLabels(status.getInstance(), labels)));
    DiagnosisResult verdict =
        Diagnosis.of(seen, expectations.of(seen), remedies.budgetLeft(), policy, history);
    history = verdict.history();
    List<NodeEvent> outcomes =
        verdict.actions().stream().flatMap(action -> remedies.apply(action).stream()).toList();
    verdict.notices().forEach(this::tell);
    outcomes.forEach(this::tell);
    ConfigRule.leftBehind(seen, expectations.leftBehind()).ifPresent(this::tell);
    lateStart.judge(seen).ifPresent(this::tell);
    NodeStatus situation =
        new NodeStatus(
            seen,
            verdict,
            remedies.budgetLeft(),
            cluster
                .map(connected -> connected.node().trouble())
                .orElse(Optional.of("KUBERNETES_SERVICE_HOST is not set")),
            cluster.map(connected -> connected.events().waiting()).orElse(0));
    cluster.filter(_ -> passedGate).ifPresent(connected -> connected.show(situation));
    return situation;
  }

  void tell(NodeEvent notice) {
    if (notice.reason().isWarning()) {
      LOG.warn("{}: {}", notice.reason().text(), notice.message());
    } else {
      LOG.info("{}: {}", notice.reason().text(), notice.message());
    }
    cluster.ifPresent(connected -> connected.events().add(notice));
  }
}
