package dev.holdfast.plugin.core.api;

import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** For a plugin whose pools come from config files. The core calls it on the thread that scans. */
public interface Config {
  Config NONE = new Config() {};

  /**
   * What the operator is told about the config.
   *
   * @param general the problems that belong to no file
   * @param awaitsLabels whether the pools are unknown until the watchdog sends the Node's labels
   */
  record Report(List<Snapshot.FileReport> files, List<Problem> general, boolean awaitsLabels) {}

  /** Reads the files that have changed. It is called before each scan. */
  default void readChanges() {}

  /** The time until the next scan, which is shorter while something is about to settle. */
  default Duration nextScan() {
    return Scanner.INTERVAL;
  }

  /**
   * It is called after each scan, with the pools as they are served. A plugin without files reports
   * its scanner as its one config, because the watchdog takes no config at all for a missing
   * ConfigMap.
   *
   * @param failure why the scan has failed, so that the pools are those of an earlier one
   */
  default Report report(List<Pool> advertised, List<Pool> unadvertised, Optional<Problem> failure) {
    Stream<Problem> ofPools =
        Stream.concat(advertised.stream(), unadvertised.stream())
            .flatMap(pool -> pool.report().problems().stream());
    Snapshot.FileReport scanner =
        new Snapshot.FileReport(
            PoolOrigin.NONE.location().file(),
            "",
            "",
            Stream.concat(failure.stream(), ofPools).toList(),
            failure.isPresent() && !advertised.isEmpty(),
            advertised.stream().map(Pool::name).toList());
    return new Report(List.of(scanner), List.of(), false);
  }

  /** The process has got SIGHUP. */
  default void reload() {}

  /** The watchdog has sent the Node's labels. */
  default void setLabels(Map<String, String> labels) {}

  /**
   * The operator has confirmed that this resource is to lose its devices, or all if the name is
   * empty.
   */
  default void confirmLoss(String resource) {}

  /** Stores what the next start must know. Only the pod that serves gets this call. */
  default void save() {}
}
