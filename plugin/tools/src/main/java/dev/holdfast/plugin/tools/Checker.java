package dev.holdfast.plugin.tools;

import dev.holdfast.common.process.Flags.UsageException;
import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Location;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.core.model.Problem;
import dev.holdfast.plugin.core.model.Snapshot;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Runs {@code check}. */
final class Checker {
  /** What {@code check} found. {@code allocation} is the result of {@code --allocate}. */
  record Report(
      List<Pool> pools, List<Problem> problems, Optional<ContainerAllocation> allocation) {}

  private Checker() {}

  /** Prints the report and returns the exit status. */
  static int run(Tool.Check command, PrintStream out) throws UsageException {
    return Survey.run(
        command.subject(),
        survey -> {
          Report report = report(command, survey);
          switch (command.format()) {
            case JSON -> JsonReport.print(report, out);
            case VERBOSE -> TextReport.printVerbose(report, out);
            case SHORT -> TextReport.printShort(report, out);
          }
          return report.problems().stream().anyMatch(Problem::isError) ? 1 : 0;
        });
  }

  private static Report report(Tool.Check command, Survey survey) {
    Snapshot snapshot = survey.snapshot();
    List<Problem> problems = new ArrayList<>(snapshot.problems());
    // A gate must stop a typo in any file, and without labels any file may be this node's.
    if (command.strict() || survey.node().labels().isEmpty()) {
      problems.addAll(survey.config().plan().otherProblems());
    }
    Optional<ContainerAllocation> allocation =
        command.allocation().flatMap(request -> allocate(snapshot, request, problems));
    command.expectations().forEach(expected -> unmet(snapshot, expected).ifPresent(problems::add));
    long warnings =
        problems.stream().filter(problem -> problem.severity() == Problem.Severity.WARNING).count();
    if (command.strict() && warnings > 0) {
      problems.add(
          Problem.error(
              Location.of("--strict"), "the check fails on " + Text.count(warnings, "warning")));
    }
    return new Report(snapshot.pools(), problems, allocation);
  }

  /** A resource that this node does not have counts as 0. */
  private static Optional<Problem> unmet(Snapshot snapshot, Tool.Expectation expected) {
    Optional<Pool> pool = find(snapshot, expected.resource());
    Optional<String> text =
        pool.isEmpty()
            ? Optional.of(absence(snapshot, expected.resource())).filter(_ -> expected.count() > 0)
            : difference(pool.get(), expected);
    return text.map(why -> Problem.error(Location.of("--expect"), why));
  }

  private static Optional<String> difference(Pool pool, Tool.Expectation expected) {
    if (!expected.ofAdapters()) {
      return differs(pool, pool.devices().healthyCount(), "healthy device", expected);
    }
    if (pool.adapters().isEmpty()) {
      return Optional.of(
          pool.name() + " is not a shared RDMA pool, so it has no adapters; give its device count");
    }
    List<PortState> ports = pool.attached(PortState.class);
    List<String> down = ports.stream().filter(PortState::isDown).map(PortState::address).toList();
    return differs(pool, ports.size() - down.size(), "working adapter", expected)
        .map(text -> down.isEmpty() ? text : text + "; no link is up on " + Text.some(down, 4));
  }

  private static Optional<String> differs(
      Pool pool, int found, String noun, Tool.Expectation expected) {
    return Optional.of(
            pool.name() + " has " + Text.count(found, noun) + ", not " + expected.count())
        .filter(_ -> found != expected.count());
  }

  private static Optional<Pool> find(Snapshot snapshot, String resource) {
    return snapshot.pools().stream()
        .filter(pool -> pool.name().toString().equals(resource))
        .findFirst();
  }

  private static String absence(Snapshot snapshot, String resource) {
    return "there is no resource "
        + Text.quote(resource)
        + "; the config has "
        + snapshot.pools().stream().map(Pool::name).toList();
  }

  private static Optional<ContainerAllocation> allocate(
      Snapshot snapshot, Tool.Allocation allocation, List<Problem> problems) {
    try {
      Pool pool =
          find(snapshot, allocation.resource())
              .orElseThrow(() -> new IOException(absence(snapshot, allocation.resource())));
      return Optional.of(pool.allocate(allocation.ids()));
    } catch (IOException e) {
      problems.add(Problem.error(Location.of("--allocate"), Text.cause(e)));
      return Optional.empty();
    }
  }
}
