package dev.holdfast.plugin.cli;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.MonotonicClock;
import dev.holdfast.plugin.config.ConfigLoader;
import dev.holdfast.plugin.host.Host;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.inventory.Inventory;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Location;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Problem;
import dev.holdfast.plugin.model.Snapshot;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs {@code check}: one scan by the code that serves, with nothing stored or sent. */
public final class Checker {
  /** What {@code check} found. {@code allocation} is the result of {@code --allocate}. */
  record Report(
      List<Pool> pools, List<Problem> problems, Optional<ContainerAllocation> allocation) {}

  private static final Duration READ_TIMEOUT = Duration.ofSeconds(3);

  private Checker() {}

  /** Prints the report and returns the exit status. */
  public static int run(Command.Check command, ConfigLoader loader, PrintStream out) {
    InstantSource clock = new MonotonicClock();
    try (Host host = new Host(command.hostRoot(), clock, READ_TIMEOUT)) {
      Inventory inventory =
          new Inventory(
              command.config(),
              loader,
              host,
              AllocatedDevices.NONE,
              () -> true,
              _ -> Storage.NONE,
              clock);
      command.labels().ifPresent(inventory::setLabels);
      Snapshot snapshot = inventory.refresh();
      List<Problem> problems = new ArrayList<>(snapshot.problems());
      Optional<ContainerAllocation> allocation =
          command.allocation().flatMap(request -> allocate(snapshot, request, problems));
      Report report = new Report(snapshot.pools(), problems, allocation);
      if (command.json()) {
        JsonReport.print(report, out);
      } else {
        TextReport.print(report, out);
      }
      return problems.stream().anyMatch(Problem::isError) ? 1 : 0;
    }
  }

  private static Optional<ContainerAllocation> allocate(
      Snapshot snapshot, Command.Allocation allocation, List<Problem> problems) {
    try {
      Pool pool =
          snapshot.pools().stream()
              .filter(candidate -> candidate.name().toString().equals(allocation.resource()))
              .findFirst()
              .orElseThrow(() ->
                  new IOException(
                      "there is no resource "
                          + Text.quote(allocation.resource())
                          + "; the config has "
                          + snapshot.pools().stream().map(Pool::name).toList()));
      return Optional.of(pool.allocate(allocation.ids()));
    } catch (IOException e) {
      problems.add(Problem.error(Location.of("--allocate"), Text.cause(e)));
      return Optional.empty();
    }
  }
}
