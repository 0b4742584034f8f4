package dev.holdfast.plugin.cli;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Problem;
import java.io.PrintStream;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** Prints the report as text. */
final class TextReport {
  private static final int MAX_LINES = 24;

  private TextReport() {}

  static void print(Checker.Report report, PrintStream out) {
    Consumer<String> lines = line -> out.println(Text.oneLine(line));
    for (Pool pool : report.pools()) {
      lines.accept(headline(pool));
      // Hardware that was left out comes last, because a node with many VFs has more than fits.
      List<Pool.Line> reasons =
          pool.report().explanation().stream()
              .sorted(
                  Comparator.comparing(
                      line -> line.leftOut() && !pool.shortfall().contains(line.text())))
              .toList();
      reasons.stream().limit(MAX_LINES).forEach(line -> lines.accept("  " + line.text()));
      if (reasons.size() > MAX_LINES) {
        lines.accept("  and " + (reasons.size() - MAX_LINES) + " more; --output json has them all");
      }
      lines.accept("");
    }
    report.allocation().ifPresent(allocation -> describe(allocation, lines));
    for (Problem problem : report.problems()) {
      lines.accept(problem.severity().name().toLowerCase(Locale.ROOT) + ": " + problem.message());
    }
    long errors = report.problems().stream().filter(Problem::isError).count();
    lines.accept(
        Text.count(report.pools().size(), "resource") + ", " + Text.count(errors, "error"));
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
