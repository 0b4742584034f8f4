package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.ConfigFileStatus;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Repair;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.diagnose.Counts;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.hardware.FailedDevice;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The status for people. */
final class StatusText {
  private static final int MAX_LINES = 20;

  private final StatusPage page;
  private final List<String> lines = new ArrayList<>();

  private StatusText(StatusPage page) {
    this.page = page;
  }

  static String render(StatusPage page) {
    StatusText text = new StatusText(page);
    text.table();
    text.section(
        "Config files", page.status().servedFiles().stream().map(StatusText::file).toList());
    text.section("Problems", page.problems());
    text.section("Failed devices", text.failedDevices());
    page.status().resources().forEach(text::whyEmpty);
    text.section("Warnings", page.warnings());
    text.section(
        "Last repairs", page.repairs().reversed().stream().map(StatusText::repair).toList());
    text.section(
        "Held devices",
        page.pods()
            .map(all -> all.stream().map(StatusText::pod).toList())
            .orElse(List.of(page.audience().whyNoPods())));
    String well =
        page.status().alarms().isPaused()
            ? "The watchdog is paused, and raises no alarm."
            : page.status().resources().stream()
                    .anyMatch(each -> each.symptom() == Symptom.STARTING)
                ? "Nothing is wrong so far, but a resource is still starting."
                : "All is well.";
    String summary = page.isHealthy() ? well : "Something is wrong.";
    text.lines.add("");
    text.lines.add(summary + " Restarts left this hour: " + page.status().budgetLeft() + ".");
    return text.lines.stream().map(Text::oneLine).collect(Collectors.joining("\n"));
  }

  private void table() {
    List<ResourceDiagnosis> resources = page.status().resources();
    if (resources.isEmpty()) {
      lines.add("No resource is watched on this node.");
      return;
    }
    int width =
        resources.stream()
            .mapToInt(resource -> resource.name().length())
            .reduce("RESOURCE".length(), Math::max);
    String row = "%-" + width + "s  %8s  %7s  %7s  %7s  %s";
    lines.add(String.format(row, "RESOURCE", "EXPECTED", "SENT", "KUBELET", "NODE", "DIAGNOSIS"));
    for (ResourceDiagnosis resource : resources) {
      List<String> cells = new ArrayList<>(List.of(resource.name()));
      resource.counts().byView().values().forEach(count -> cells.add(Counts.format(count)));
      cells.add(diagnosis(resource));
      lines.add(String.format(row, cells.toArray()));
    }
  }

  private String diagnosis(ResourceDiagnosis resource) {
    Symptom symptom = resource.symptom();
    if (symptom == Symptom.HEALTHY
        && (!resource.thirdParty() || resource.counts().expected().orElse(0) == 0)
        && resource.counts().sent().isEmpty()
        && resource.counts().listed().orElse(0) == 0) {
      return "not served on this node";
    }
    if (symptom != Symptom.HEALTHY || resource.counts().sent().orElse(1) != 0) {
      // A fault's detail is among the problems, and a wait is no problem.
      Detail detail = symptom == Symptom.STARTING ? resource.detail() : Detail.NONE;
      return symptom.label().replace('_', ' ') + ": " + page.audience().describe(symptom, detail);
    }
    if (sent(resource).getEmptied()) {
      return "empty: its config says so, or its loss was confirmed";
    }
    return sent(resource).getSelected() > 0
        ? "empty: its devices do not work, and that was accepted with forget"
        : "empty: nothing on this node matches";
  }

  private List<String> failedDevices() {
    List<String> rows = new ArrayList<>();
    for (ResourceDiagnosis resource : page.status().resources()) {
      for (FailedDevice device : page.status().failedDevices(resource.name())) {
        List<String> pods = page.audience().pods(device).orElse(List.of());
        rows.add(
            resource.name()
                + "  "
                + FailedDevice.describe(List.of(device))
                + (pods.isEmpty() ? "" : "; pods: " + Text.some(pods, 8)));
      }
    }
    return rows;
  }

  /** The lines that the plugin gives as the cause come first. */
  private void whyEmpty(ResourceDiagnosis resource) {
    List<String> reasons = new ArrayList<>(page.whyEmpty(resource));
    reasons.sort(Comparator.comparing(line -> !sent(resource).getShortfall().contains(line)));
    section("Why " + resource.name() + " is empty", reasons);
  }

  private ResourceStatus sent(ResourceDiagnosis resource) {
    return page.status().observed().sent(resource.name()).orElseThrow();
  }

  private void section(String title, List<String> items) {
    if (!items.isEmpty()) {
      lines.add("");
      lines.add(title + ":");
      items.stream().limit(MAX_LINES).forEach(item -> lines.add("  " + item));
      if (items.size() > MAX_LINES) {
        lines.add("  and " + (items.size() - MAX_LINES) + " more; --output json has them all");
      }
    }
  }

  private static String file(ConfigFileStatus file) {
    return "%s  sha256:%.12s%s  %s"
        .formatted(
            file.getName(),
            file.getSha256(),
            file.getServingLastGood() ? " (last good version)" : "",
            Text.some(file.getResourcesList(), 4));
  }

  private static String repair(Repair repair) {
    Instant at = repair.at().truncatedTo(ChronoUnit.SECONDS);
    String outcome =
        repair.took().map(took -> "restored after " + Durations.format(took)).orElse("failed");
    return "%s  %s  %s: %s, %s"
        .formatted(at, repair.resource(), repair.cause(), repair.action(), outcome);
  }

  private static String pod(PodDevices devices) {
    String ids = Text.some(devices.ids(), 8);
    return devices.resource() + "  " + devices.pod() + " (" + devices.container() + ")  " + ids;
  }
}
