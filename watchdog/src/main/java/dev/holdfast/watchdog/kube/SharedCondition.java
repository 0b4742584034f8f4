package dev.holdfast.watchdog.kube;

import static java.util.stream.Collectors.joining;

import dev.holdfast.common.text.Text;
import dev.holdfast.watchdog.observe.NodeView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The content of the Node condition, which all installations on a node share. Its message has a
 * line for each installation that has a problem, or is starting. Installations of different
 * versions read each other's lines, so the format and the order must not change.
 */
record SharedCondition(List<Line> lines) {
  static final NodeView.Condition PAUSED =
      new NodeView.Condition(
          "Unknown",
          "Paused",
          "The annotation " + NodeView.PAUSE_ANNOTATION + " has paused the watchdog.");

  /** The reason of a line that makes the condition Unknown, where any other makes it True. */
  static final String STARTING = "Starting";

  private static final Pattern LINE = Pattern.compile("\\[([^\\]\\s]+)] (\\w+): (.*)");
  private static final int MAX_TEXT = 1000;

  /** The reason is text, because a later version may have reasons that this one lacks. */
  record Line(String installation, String reason, String text) {
    static Line of(String installation, String reason, String text) {
      return new Line(installation, reason, Text.shorten(Text.oneLine(text), MAX_TEXT));
    }

    String format() {
      return "[" + installation + "] " + reason + ": " + text;
    }
  }

  /** Drops any line that is in another format. */
  static SharedCondition parse(Optional<NodeView.Condition> condition) {
    return new SharedCondition(
        condition.stream()
            .flatMap(present -> present.message().lines())
            .map(LINE::matcher)
            .filter(Matcher::matches)
            .map(line -> new Line(line.group(1), line.group(2), line.group(3)))
            .toList());
  }

  /** Sets this installation's line, or removes it. */
  SharedCondition with(String installation, Optional<Line> own) {
    List<Line> next = new ArrayList<>(lines);
    next.removeIf(line -> line.installation().equals(installation));
    own.ifPresent(next::add);
    next.sort(Comparator.comparing(Line::installation));
    return new SharedCondition(List.copyOf(next));
  }

  NodeView.Condition toCondition() {
    if (lines.isEmpty()) {
      return new NodeView.Condition(
          "False", "ResourcesServed", "Every resource that Holdfast watches is served.");
    }
    String message = lines.stream().map(Line::format).collect(joining("\n"));
    return problems().isEmpty()
        ? new NodeView.Condition("Unknown", STARTING, message)
        : new NodeView.Condition("True", problems().getFirst().reason(), message);
  }

  List<Line> problems() {
    return lines.stream().filter(line -> !line.reason().equals(STARTING)).toList();
  }
}
