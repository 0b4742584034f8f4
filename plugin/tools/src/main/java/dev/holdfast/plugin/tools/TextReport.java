package dev.holdfast.plugin.tools;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Device;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Problem;
import java.io.PrintStream;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Prints the report as text. */
final class TextReport {
  private static final int VERBOSE_LINES = 24;
  private static final int SHORT_LINES = 4;
  private static final int SHORT_WARNINGS = 8;

  private TextReport() {}

  /** Each pool, and what it lacks. */
  static void printShort(Checker.Report report, PrintStream out) {
    Consumer<String> lines = line -> out.println(Text.oneLine(line));
    for (Pool pool : report.pools()) {
      lines.accept(headline(pool));
      printFirst(SHORT_LINES, whatIsMissing(pool), "more; see --verbose", indented(lines));
    }
    report.allocation().ifPresent(allocation -> describe(allocation, lines));
    List<String> others =
        report.problems().stream()
            .filter(problem -> !problem.isError())
            .sorted(Comparator.comparing(Problem::severity).reversed())
            .map(TextReport::line)
            .toList();
    printFirst(SHORT_WARNINGS, others, "more warnings and notes; see --verbose", lines);
    report.problems().stream().filter(Problem::isError).map(TextReport::line).forEach(lines);
    lines.accept(summary(report));
  }

  /** Each pool, and why each device was taken or left. */
  static void printVerbose(Checker.Report report, PrintStream out) {
    Consumer<String> lines = line -> out.println(Text.oneLine(line));
    for (Pool pool : report.pools()) {
      lines.accept(headline(pool));
      printFirst(
          VERBOSE_LINES, pool.explanation(), "more; --output json has them all", indented(lines));
      lines.accept("");
    }
    report.allocation().ifPresent(allocation -> describe(allocation, lines));
    report.problems().stream().map(TextReport::line).forEach(lines);
    lines.accept(summary(report));
  }

  private static void printFirst(
      int limit, List<String> items, String rest, Consumer<String> lines) {
    items.stream().limit(limit).forEach(lines);
    if (items.size() > limit) {
      lines.accept("and " + (items.size() - limit) + " " + rest);
    }
  }

  private static Consumer<String> indented(Consumer<String> lines) {
    return line -> lines.accept("  " + line);
  }

  private static List<String> whatIsMissing(Pool pool) {
    if (pool.devices().healthyCount() == 0) {
      return pool.explanation();
    }
    return pool.shortfall().isEmpty() ? List.of() : List.of(pool.shortfall());
  }

  private static String line(Problem problem) {
    return problem.severity().name().toLowerCase(Locale.ROOT) + ": " + problem.message();
  }

  private static String summary(Checker.Report report) {
    long errors = report.problems().stream().filter(Problem::isError).count();
    return Text.count(report.pools().size(), "resource") + ", " + Text.count(errors, "error");
  }

  private static String headline(Pool pool) {
    Devices devices = pool.devices();
    String ids =
        switch (devices) {
          case Devices.Numbered slots -> "IDs 0 to " + (slots.count() - 1);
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

  private static void describe(ContainerAllocation allocation, Consumer<String> lines) {
    lines.accept("The container would get:");
    allocation.envs().forEach((name, value) -> lines.accept("  variable " + name + "=" + value));
    for (ContainerAllocation.DeviceNode node : allocation.devices()) {
      lines.accept(
          "  device %s at %s (%s)"
              .formatted(node.hostPath(), node.containerPath(), node.permissions()));
    }
    for (ContainerAllocation.Mount mount : allocation.mounts()) {
      String mode = mount.readOnly() ? " (read-only)" : "";
      lines.accept("  mount " + mount.hostPath() + " at " + mount.containerPath() + mode);
    }
    allocation
        .annotations()
        .forEach((key, value) -> lines.accept("  annotation " + key + "=" + value));
    allocation.cdiDevices().forEach(name -> lines.accept("  CDI device " + name));
    allocation.files().forEach(file -> lines.accept("  file on the node " + file.path()));
    lines.accept("");
  }
}
