package dev.holdfast.watchdog.reboot;

import dev.holdfast.common.boot.BootInstall;
import dev.holdfast.common.boot.BootInstall.Outcome;
import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReportFile;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.PodList;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.Observation;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reports once for each reboot what holdfast-boot has done, or why it has done nothing. */
public final class BootReports {
  /** A starting kubelet lists its pods within this time, or cannot be asked at all. */
  private static final Duration WAIT_FOR_PODS = Duration.ofSeconds(30);

  private final Path pluginDir;
  private final String bootId;
  private final Optional<Outcome> install;
  private final BootReportFile reports;
  private final Storage file;
  private final Runnable requestPods;
  private String reportedRun;
  // The last boot in which the host was known to have holdfast-boot; empty if it has none.
  private String installedIn;
  private final boolean wasDue;
  private final boolean isNew;
  private boolean checked;
  private Optional<Instant> exitSeenAt = Optional.empty();

  /** {@code requestPods} makes a later observation have the kubelet's list of pods. */
  public BootReports(NodePaths paths, String bootId, Storage file, Runnable requestPods) {
    this.pluginDir = paths.pluginDir();
    this.bootId = bootId;
    this.install = BootInstall.read(paths).map(BootInstall::outcome);
    this.reports = new BootReportFile(pluginDir);
    this.file = file;
    this.requestPods = requestPods;
    JsonValue stored = file.read();
    isNew = !stored.isPresent();
    reportedRun = stored.get("run").text();
    installedIn = stored.get("installedIn").text();
    wasDue = !installedIn.isEmpty() && !installedIn.equals(bootId) && !isInstall(Outcome.REMOVED);
  }

  /** What holdfast-boot has done for this resource's pods in a reboot that is not reported yet. */
  public Cover cover(String resource) {
    Optional<BootReport> report = unreported().filter(each -> each.skipped().isEmpty());
    if (report.isPresent() && !report.get().uncovered().contains(resource)) {
      return Cover.COVERED;
    }
    if (isInstall(Outcome.ADDED) && !wasDue) {
      return Cover.NEW;
    }
    boolean isOn =
        wasDue || installedIn.equals(bootId) || report.isPresent() || install.isPresent();
    return isOn && !isInstall(Outcome.REMOVED) ? Cover.MISSED : Cover.OFF;
  }

  public List<Notice> update(Observation observed) {
    List<Notice> notices = new ArrayList<>();
    if (!checked) {
      checked = true;
      missedRun()
          .map(why ->
              incomplete("holdfast-boot kept no pod through the reboot, because " + why + "."))
          .ifPresent(notices::add);
      boolean isThere =
          isInstall(Outcome.ADDED)
              || isInstall(Outcome.KEPT)
              || ofThisBoot().isPresent()
              || installedIn.equals(bootId);
      store(reportedRun, isThere && !isInstall(Outcome.REMOVED) ? bootId : "");
    }
    // holdfast-boot writes its last report before it exits, so the report is read again once the
    // process is known to be gone.
    if (unreported().isPresent() && !reports.isRunning() && !awaitsPods(observed)) {
      unreported()
          .ifPresent(report -> {
            if (!isAnothers(report, observed)) {
              notices.addAll(describe(report, observed.kubelet().pods()));
            }
            store(report.run(), installedIn);
          });
    }
    return notices;
  }

  /** Why there was no useful run in this boot, although the host had holdfast-boot before it. */
  private Optional<String> missedRun() {
    if (!wasDue) {
      return Optional.empty();
    }
    if (ofThisBoot().isPresent()) {
      return ofThisBoot().map(BootReport::skipped).filter(why -> !why.isEmpty());
    }
    return Optional.of(
        isInstall(Outcome.ADDED) || isInstall(Outcome.NOT_ADDED)
            ? "its unit was gone. If this host does not keep boot.unitDir through a reboot, turn"
                + " boot.enabled off"
            : "systemd did not start it, or it failed at once. On the node, journalctl -b -u"
                + " holdfast-boot says which");
  }

  /** An installation that is added later finds the report too, and must not send it as news. */
  private boolean isAnothers(BootReport report, Observation observed) {
    return isNew
        && observed.status().isPresent()
        && !report.resources().isEmpty()
        && report.resources().keySet().stream().allMatch(name -> observed.sent(name).isEmpty());
  }

  private boolean awaitsPods(Observation observed) {
    boolean anyHeld =
        unreported().stream()
            .flatMap(report -> report.resources().values().stream())
            .anyMatch(resource -> resource.pods() > 0);
    if (!anyHeld || observed.kubelet().pods().isPresent()) {
      return false;
    }
    requestPods.run();
    exitSeenAt = exitSeenAt.or(() -> Optional.of(observed.now()));
    return !Durations.elapsed(exitSeenAt.orElseThrow(), WAIT_FOR_PODS, observed.now());
  }

  private List<Notice> describe(BootReport report, Optional<PodList> pods) {
    KeptPods kept = KeptPods.read(pluginDir, pods);
    List<String> handedOver = new ArrayList<>();
    List<Notice> notices = new ArrayList<>();
    report
        .resources()
        .forEach((name, resource) -> {
          if (resource.state() == BootReport.State.HANDED_OVER) {
            int count = kept.count(name, resource.podUids());
            if (count > 0) {
              handedOver.add(BootReport.withPods(name, count));
            }
          } else if (resource.pods() > 0 || resource.state() == BootReport.State.UNCONFIRMED) {
            notices.add(
                incomplete(
                    "After the reboot, for "
                        + BootReport.withPods(name, resource.pods())
                        + ": "
                        + resource.state().describe()
                        + "."));
          }
        });
    if (!handedOver.isEmpty()) {
      notices.add(
          new Notice(
              Symptom.PODS_KEPT,
              "holdfast-boot kept the pods of "
                  + Text.some(handedOver, 8)
                  + " through the reboot, and has handed over."));
    }
    if (!report.problem().isEmpty()) {
      notices.add(incomplete("holdfast-boot says: " + report.problem() + "."));
    }
    return notices;
  }

  private void store(String run, String boot) {
    if (!run.equals(reportedRun) || !boot.equals(installedIn)) {
      reportedRun = run;
      installedIn = boot;
      file.write(Json.object().with("run", run).with("installedIn", boot));
    }
  }

  private boolean isInstall(Outcome outcome) {
    return install.equals(Optional.of(outcome));
  }

  private Optional<BootReport> ofThisBoot() {
    return reports.latest().filter(report -> report.bootId().equals(bootId));
  }

  private Optional<BootReport> unreported() {
    return reports.latest().filter(report -> !report.run().equals(reportedRun));
  }

  private static Notice incomplete(String message) {
    return new Notice(Symptom.BOOT_INCOMPLETE, message);
  }
}
