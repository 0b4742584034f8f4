package dev.holdfast.watchdog.kube;

import static java.util.stream.Collectors.joining;

import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.diagnose.NodeEvent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The content of the Node condition, which all releases on a node share. Its message has a line for
 * each release that has a problem. Releases of different versions read each other's lines, so the
 * format and the order must not change.
 */
record SharedCondition(List<Line> lines) {
  private static final Pattern LINE = Pattern.compile("\\[([^\\]\\s]+)] (\\w+): (.*)");
  private static final int MAX_TEXT = 1000;

  /** The reason is text, because a later version may have reasons that this one lacks. */
  record Line(String release, String reason, String text) {
    String format() {
      return "[" + release + "] " + reason + ": " + text;
    }
  }

  /** Takes the status, reason and message, or nothing. Drops any line in another format. */
  static SharedCondition parse(List<String> fields) {
    String message = fields.isEmpty() ? "" : fields.getLast();
    return new SharedCondition(
        message
            .lines()
            .map(LINE::matcher)
            .filter(Matcher::matches)
            .map(line -> new Line(line.group(1), line.group(2), line.group(3)))
            .toList());
  }

  /** Sets this release's line, or takes it out if there is no problem. */
  SharedCondition with(String release, Optional<NodeEvent> problem) {
    List<Line> next = new ArrayList<>(lines);
    next.removeIf(line -> line.release().equals(release));
    problem.ifPresent(notice ->
        next.add(
            new Line(
                release,
                notice.reason().text(),
                Text.shorten(Text.oneLine(notice.message()), MAX_TEXT))));
    next.sort(Comparator.comparing(Line::release));
    return new SharedCondition(List.copyOf(next));
  }

  /** The status, reason and message. */
  List<String> fields() {
    return lines.isEmpty()
        ? List.of("False", "ResourcesServed", "Every resource that Holdfast watches is served.")
        : List.of(
            "True",
            lines.getFirst().reason(),
            lines.stream().map(Line::format).collect(joining("\n")));
  }
}
