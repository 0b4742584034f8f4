package dev.holdfast.plugin.check;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.config.Problem;
import dev.holdfast.plugin.pool.Answer;
import dev.holdfast.plugin.pool.Device;
import dev.holdfast.plugin.pool.Devices;
import dev.holdfast.plugin.pool.Pool;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** The report for people. */
final class TextReport {
  private static final int MAX_LINES = 24;

  private TextReport() {}

  static String render(CheckReport report) {
    List<String> lines = new ArrayList<>();
    for (Pool pool : report.pools()) {
      lines.add(headline(pool));
      // What was taken comes first: a node with many VFs leaves far more than fits.
      List<String> reasons =
          pool.explanation().stream()
              .sorted(
                  Comparator.comparing(
                      line -> line.startsWith("left ") && !pool.shortfall().contains(line)))
              .toList();
      reasons.stream().limit(MAX_LINES).forEach(line -> lines.add("  " + line));
      if (reasons.size() > MAX_LINES) {
        lines.add("  and " + (reasons.size() - MAX_LINES) + " more; --output json has them all");
      }
      lines.add("");
    }
    report.answer().ifPresent(answer -> describe(answer, lines));
    report
        .problems()
        .forEach(problem ->
            lines.add(
                problem.severity().name().toLowerCase(Locale.ROOT) + ": " + problem.message()));
    long errors = report.problems().stream().filter(Problem::isError).count();
    lines.add(Text.count(report.pools().size(), "resource") + ", " + Text.count(errors, "error"));
    return lines.stream().map(Text::oneLine).collect(Collectors.joining("\n"));
  }

  private static String headline(Pool pool) {
    Devices devices = pool.devices();
    String ids =
        switch (devices) {
          case Devices.Numbered tickets -> "IDs 0 to " + (tickets.count() - 1);
          case Devices.Listed listed ->
              Text.some(listed.list().stream().map(Device::id).toList(), 8);
        };
    int unhealthy = devices.size() - devices.healthyCount();
    return pool.name()
        + ": "
        + Text.count(devices.size(), "device")
        + (devices.size() == 0 ? "" : " (" + ids + ")")
        + (unhealthy == 0 ? "" : ", " + unhealthy + " unhealthy")
        + (pool.adapters().isPresent()
            ? ", " + Text.count(pool.adapters().getAsInt(), "adapter")
            : "");
  }

  private static void describe(Answer answer, List<String> lines) {
    lines.add("The container would get:");
    answer.envs().forEach((name, value) -> lines.add("  variable " + name + "=" + value));
    answer
        .devices()
        .forEach(node ->
            lines.add(
                "  device "
                    + node.hostPath()
                    + " at "
                    + node.containerPath()
                    + " ("
                    + node.permissions()
                    + ")"));
    answer
        .mounts()
        .forEach(mount ->
            lines.add(
                "  mount "
                    + mount.hostPath()
                    + " at "
                    + mount.containerPath()
                    + (mount.readOnly() ? " (read-only)" : "")));
    answer.annotations().forEach((name, value) -> lines.add("  annotation " + name + "=" + value));
    answer.cdiDevices().forEach(name -> lines.add("  CDI device " + name));
    answer.files().forEach(file -> lines.add("  file on the node " + file.path()));
    lines.add("");
  }
}
