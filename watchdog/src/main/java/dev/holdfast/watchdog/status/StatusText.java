package dev.holdfast.watchdog.status;

import dev.holdfast.common.kubelet.PodDevices;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.proto.control.ResourceStatus;
import dev.holdfast.watchdog.diagnose.Counts;
import dev.holdfast.watchdog.diagnose.Repair;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import dev.holdfast.watchdog.diagnose.Symptom;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** The status for people. */
public final class StatusText {
  private static final int MAX_LINES = 20;

  private final StatusPage page;
  private final List<String> lines = new ArrayList<>();

  private StatusText(StatusPage page) {
    this.page = page;
  }

  public static String render(StatusPage page) {
    StatusText text = new StatusText(page);
    text.counts();
    text.section("Problems", page.problems());
    for (ResourceDiagnosis finding : page.situation().verdict().findings()) {
      String shortfall =
          page.situation()
              .seen()
              .sent(finding.resource())
              .map(ResourceStatus::getShortfall)
              .orElse("");
      text.section(
          "Why " + finding.resource() + " is empty",
          page.whyEmpty(finding).stream()
              .sorted(Comparator.comparing(line -> !shortfall.contains(line)))
              .toList());
    }
    text.section("Warnings", page.warnings());
    text.section(
        "Last repairs", page.repairs().reversed().stream().map(StatusText::repair).toList());
    text.section(
        "Held devices",
        page.holdings()
            .map(all -> all.stream().map(StatusText::holding).toList())
            .orElse(List.of("unknown: the kubelet's pod-resources socket does not answer")));
    text.lines.add("");
    text.lines.add(
        (page.isWell() ? "All is well." : "Something is wrong.")
            + " Restarts left this hour: "
            + page.situation().budgetLeft()
            + ".");
    return text.lines.stream().map(Text::oneLine).collect(Collectors.joining("\n"));
  }

  private void counts() {
    List<ResourceDiagnosis> findings = page.situation().verdict().findings();
    if (findings.isEmpty()) {
      lines.add("No resource is watched on this node.");
      return;
    }
    int width =
        findings.stream()
            .mapToInt(finding -> finding.resource().length())
            .reduce("RESOURCE".length(), Math::max);
    String row = "%-" + width + "s  %8s  %7s  %7s  %7s  %s";
    lines.add(String.format(row, "RESOURCE", "EXPECTED", "SENT", "KUBELET", "NODE", "DIAGNOSIS"));
    for (ResourceDiagnosis finding : findings) {
      Counts counts = finding.counts();
      boolean empty = finding.symptom() == Symptom.HEALTHY && counts.sent().orElse(1) == 0;
      lines.add(
          String.format(
              row,
              finding.resource(),
              Counts.show(counts.expected()),
              Counts.show(counts.sent()),
              Counts.show(counts.kubelet()),
              Counts.show(counts.node()),
              empty
                  ? emptyBecause(finding)
                  : finding.symptom().label().replace('_', ' ')
                      + ": "
                      + finding.symptom().words()));
    }
  }

  private String emptyBecause(ResourceDiagnosis finding) {
    return page.situation()
            .seen()
            .sent(finding.resource())
            .filter(sent -> sent.getSelected() > 0)
            .isPresent()
        ? "empty: nothing that it selects works, which has been accepted"
        : "empty: nothing on this node matches";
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

  private static String repair(Repair repair) {
    return repair.at().truncatedTo(ChronoUnit.SECONDS)
        + "  "
        + repair.resource()
        + "  "
        + repair.cause()
        + ": "
        + repair.action()
        + ", "
        + repair.took().map(took -> "restored after " + Durations.format(took)).orElse("failed");
  }

  private static String holding(PodDevices holding) {
    return holding.resource()
        + "  "
        + holding.pod()
        + " ("
        + holding.container()
        + ")  "
        + Text.some(holding.ids(), 8);
  }
}
