package dev.holdfast.watchdog.status;

import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.diagnose.ResourceDiagnosis;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The status as {@code /status} gives it. Anyone who can reach the port may ask, so it comes from
 * the loop's last pass with no call to the plugin or the kubelet.
 */
final class HttpStatus {
  private static final int MAX_PROBLEMS = 5;

  private HttpStatus() {}

  /** Returns nothing for a format that there is not. */
  static Optional<String> render(String format, NodeStatus status, StatusStore store) {
    StatusPage page =
        new StatusPage(
            Audience.ANYONE, status, store.totals().recent(), Map.of(), Optional.empty());
    Optional<String> text =
        switch (format) {
          case "text" -> Optional.of(StatusText.render(page));
          case "json" -> Optional.of(StatusJson.render(page));
          case "summary" -> Optional.of(summary(page, store.isReady()));
          default -> Optional.empty();
        };
    return text.map(body -> body + "\n");
  }

  /**
   * Fields between tabs, for kubectl holdfast, which has no JSON parser. The state comes last, so
   * that a reply that is cut short has none.
   */
  private static String summary(StatusPage page, boolean hasServed) {
    NodeStatus status = page.status();
    List<String> lines = new ArrayList<>();
    for (ResourceDiagnosis resource : status.resources()) {
      lines.add(
          line(
              "resource", resource.name(), Integer.toString(resource.counts().listed().orElse(0))));
    }
    status.servedFiles().forEach(file -> lines.add(line("file", file.getName(), file.getSha256())));
    page.problems().stream()
        .limit(MAX_PROBLEMS)
        .forEach(problem -> lines.add(line("cause", problem)));
    if (status.alarms().isPaused()) {
      lines.add(line("cause", Symptom.PAUSED.description()));
    }
    lines.add(line("state", state(page, hasServed)));
    return String.join("\n", lines);
  }

  private static String state(StatusPage page, boolean hasServed) {
    if (!hasServed && !page.status().hasAlert()) {
      return "starting";
    }
    if (!page.isHealthy()) {
      return "unwell";
    }
    return page.status().alarms().isPaused() ? "paused" : "well";
  }

  private static String line(String... fields) {
    return Stream.of(fields).map(Text::oneLine).collect(Collectors.joining("\t"));
  }
}
