package dev.holdfast.watchdog.reboot;

import dev.holdfast.common.boot.BootReport;
import dev.holdfast.common.boot.BootReportFile;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.text.Json;
import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.alarm.Finding.Notice;
import dev.holdfast.watchdog.alarm.Symptom;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reports what holdfast-boot has done, once for each reboot, and a failure to install it. */
public final class BootReports {
  private final NodePaths paths;
  private final BootReportFile reports;
  private final Storage file;
  private String reportedRun;
  private boolean installChecked;

  public BootReports(NodePaths paths, Storage file) {
    this.paths = paths;
    this.reports = new BootReportFile(paths.pluginDir());
    this.file = file;
    reportedRun = file.read().get("run").text();
  }

  /** The resources whose pods it has kept through a reboot that is not reported yet. */
  public Set<String> covered() {
    return unreported().map(report -> report.resources().keySet()).orElse(Set.of());
  }

  public List<Notice> update() {
    List<Notice> notices = new ArrayList<>();
    if (!installChecked) {
      installChecked = true;
      installFailure().ifPresent(notices::add);
    }
    // holdfast-boot writes its last report before it exits, so the report is read again once the
    // process is known to be gone.
    if (unreported().isPresent() && !reports.isRunning()) {
      unreported()
          .ifPresent(report -> {
            notices.addAll(describe(report));
            reportedRun = report.run();
            file.write(Json.object().with("run", reportedRun));
          });
    }
    return notices;
  }

  private Optional<BootReport> unreported() {
    return reports.latest().filter(report -> !report.run().equals(reportedRun));
  }

  private static List<Notice> describe(BootReport report) {
    List<String> kept = new ArrayList<>();
    List<Notice> notices = new ArrayList<>();
    report
        .resources()
        .forEach((name, resource) -> {
          String what = name + " (" + Text.count(resource.pods(), "pod") + ")";
          if (resource.state() == BootReport.State.HANDED_OVER && resource.pods() > 0) {
            kept.add(what);
          } else if (resource.state() != BootReport.State.HANDED_OVER
              && (resource.pods() > 0 || resource.state() == BootReport.State.UNCONFIRMED)) {
            notices.add(
                new Notice(
                    Symptom.BOOT_INCOMPLETE,
                    "After the reboot, for " + what + ": " + resource.state().describe() + "."));
          }
        });
    if (!kept.isEmpty()) {
      notices.add(
          new Notice(
              Symptom.PODS_KEPT,
              "holdfast-boot kept the pods of "
                  + Text.some(kept, 8)
                  + " through the reboot, and has handed over."));
    }
    if (!report.problem().isEmpty()) {
      notices.add(
          new Notice(Symptom.BOOT_INCOMPLETE, "holdfast-boot says: " + report.problem() + "."));
    }
    return notices;
  }

  private Optional<Notice> installFailure() {
    try {
      return Optional.of(
          new Notice(
              Symptom.BOOT_INCOMPLETE,
              "holdfast-boot was not installed or removed ("
                  + Files.readString(paths.bootInstallFailure())
                  + "). Check the chart's boot.dir and boot.unitDir, and delete this pod to try"
                  + " again."));
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
