package dev.holdfast.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.lab.Events;
import dev.holdfast.e2e.lab.Faults;
import dev.holdfast.e2e.lab.Holdfast;
import dev.holdfast.e2e.lab.Kubelet;
import dev.holdfast.e2e.lab.Lab;
import dev.holdfast.e2e.lab.Pods;
import dev.holdfast.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.TestExecutionExceptionHandler;

/**
 * A test class with a real node. The classes that one JVM runs take turns on one node, which is
 * reset between them. After a failure it prints what an operator would look at.
 */
@Tag("lab")
@ExtendWith(LabTestBase.Diagnostics.class)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class LabTestBase {
  /** The tag of tests that scripts/test runs beside at most two other nodes, which mostly wait. */
  static final String QUIET = "quiet";

  /** The tag of tests that scripts/test runs with no other node on the machine. */
  static final String ALONE = "alone";

  static final String A = Holdfast.RDMA_A;

  private static Lab idle;

  Lab lab;
  Holdfast holdfast;
  Kubelet kubelet;
  Pods pods;
  Events events;
  Faults faults;
  private boolean reusable;

  /** After a failure in a test, or in what sets it up or follows it, the node is not reused. */
  static final class Diagnostics
      implements TestExecutionExceptionHandler, LifecycleMethodExecutionExceptionHandler {
    @Override
    public void handleTestExecutionException(ExtensionContext context, Throwable failure)
        throws Throwable {
      LabTestBase test = (LabTestBase) context.getRequiredTestInstance();
      test.reusable = false;
      if (test.holdfast != null) {
        System.out.println("=== " + context.getDisplayName() + "\n" + test.holdfast.diagnostics());
      }
      throw failure;
    }

    @Override
    public void handleBeforeAllMethodExecutionException(ExtensionContext context, Throwable failure)
        throws Throwable {
      handleTestExecutionException(context, failure);
    }

    @Override
    public void handleBeforeEachMethodExecutionException(
        ExtensionContext context, Throwable failure) throws Throwable {
      handleTestExecutionException(context, failure);
    }

    @Override
    public void handleAfterEachMethodExecutionException(ExtensionContext context, Throwable failure)
        throws Throwable {
      handleTestExecutionException(context, failure);
    }
  }

  /** A class that needs another kubelet overrides this, and gets a node of its own. */
  Lab startLab() {
    reusable = true;
    Lab used = idle;
    idle = null;
    if (used == null) {
      return Lab.start(Lab.version());
    }
    used.reset();
    return used;
  }

  @BeforeAll
  void startNode() {
    lab = startLab();
    holdfast = new Holdfast(lab);
    kubelet = new Kubelet(lab);
    pods = new Pods(lab);
    events = new Events(lab);
    faults = new Faults(lab);
  }

  @AfterAll
  void releaseNode() {
    if (reusable) {
      // A node takes itself down when the JVM exits.
      idle = lab;
    } else {
      lab.close();
    }
  }

  /** A new pod with no restarts, no stored state and no events. */
  void deployAfresh(Map<String, String> files, Map<String, String> variables) {
    holdfast.remove();
    holdfast.deploy(files, variables);
  }

  /** The full count, and a new device pod that starts: a count alone can be false. */
  void assertBack(Map<String, Integer> counts) {
    kubelet.awaitCounts(counts);
    Map<String, Integer> oneOfEach = new TreeMap<>(counts);
    oneOfEach.replaceAll((_, _) -> 1);
    pods.proveStarts(oneOfEach);
  }

  /** A Warning that names the cause, the metric that an alert reads, and {@code status}. */
  void assertAlert(String reason, String... cause) {
    events.awaitWith(reason, cause);
    assertThat(holdfast.alerts().orElseThrow())
        .anyMatch(line -> line.contains("reason=\"" + reason + "\""));
    assertThat(holdfast.status().status()).isEqualTo(1);
  }

  void awaitNoAlert() {
    try {
      Wait.until(
          "the alarms to end",
          Duration.ofSeconds(1),
          () -> holdfast.alerts().equals(Optional.of(List.of())));
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(
          "These alarms did not end: " + holdfast.alerts() + "\n" + holdfast.status().text(), e);
    }
  }

  void assertNoRestarts() {
    assertThat(holdfast.restarts("plugin")).as("restarts of the plugin").isZero();
    assertThat(holdfast.restarts("watchdog")).as("restarts of the watchdog").isZero();
  }
}
