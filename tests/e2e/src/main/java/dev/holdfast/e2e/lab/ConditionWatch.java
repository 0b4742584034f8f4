package dev.holdfast.e2e.lab;

import dev.holdfast.testkit.Unchecked;
import dev.holdfast.testkit.Wait;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Records every status that a Node's condition DevicePluginProblem takes, from a watch. */
public final class ConditionWatch implements AutoCloseable {
  private final Path output;
  private final Process kubectl;

  public ConditionWatch(Lab lab) {
    output = lab.scratch().resolve("conditions-" + System.nanoTime());
    kubectl =
        lab.background(
            output,
            "kubectl",
            "get",
            "nodes",
            "--watch",
            "-o",
            "jsonpath={.metadata.name}"
                + " {.status.conditions[?(@.type==\"DevicePluginProblem\")].status}{\"\\n\"}");
    Wait.until("the watch", () -> Files.readString(output).contains(Lab.NODE));
  }

  /** In order, and without repeats. An empty one means that the Node had no such condition. */
  public List<String> of(Lab node) {
    List<String> statuses = new ArrayList<>();
    for (String line : Unchecked.get(() -> Files.readAllLines(output))) {
      String status = line.substring(line.indexOf(' ') + 1);
      if (line.startsWith(node.name() + " ")
          && (statuses.isEmpty() || !statuses.getLast().equals(status))) {
        statuses.add(status);
      }
    }
    return statuses;
  }

  @Override
  public void close() {
    kubectl.descendants().forEach(ProcessHandle::destroy);
    kubectl.destroy();
  }
}
