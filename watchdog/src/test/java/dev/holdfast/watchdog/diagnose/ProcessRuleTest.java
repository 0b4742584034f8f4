package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.observe.PluginView;
import dev.holdfast.watchdog.observe.ProcessSample;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which plugins that do not answer are killed, by what /proc says of them. */
class ProcessRuleTest {
  private final Scenario scenario = new Scenario();
  private Supplier<PluginView> answering;

  @BeforeEach
  void startHealthy() {
    scenario.pass(60);
    answering = scenario.pluginView;
  }

  @Test
  void oneThatWaitsForACpuRaisesAnAlarmAndIsLeftAlone() {
    stopAnswering();
    AtomicInteger looks = new AtomicInteger();
    scenario.process =
        () -> sample(looks.incrementAndGet() % 3 == 0, Duration.ofMillis(looks.get()));
    scenario.pass(34);
    assertThat(scenario.events).isEmpty();
    scenario.pass(600);
    assertThat(scenario.actions).isEmpty();
    assertThat(scenario.alerts()).containsOnly("plugin_starved");
    assertThat(scenario.events)
        .singleElement()
        .extracting(NodeEvent::message)
        .asString()
        .contains("too little CPU", "requests.cpu");

    scenario.pluginView = answering;
    scenario.pass(2);
    assertThat(scenario.reasons()).containsExactly("PluginDegraded", "ResourceRestored");
  }

  @Test
  void oneThatWasStarvedAndThenStopsIsKilled() {
    stopAnswering();
    scenario.process = () -> sample(true, Duration.ZERO);
    scenario.pass(20);
    scenario.process = () -> sample(false, Duration.ZERO);
    scenario.pass(3);
    assertThat(scenario.actionNames()).containsExactly("Kill");
  }

  @Test
  void oneThatSpinsIsKilledWhenItHasHadTheTimeOnACpu() {
    stopAnswering();
    Instant start = scenario.clock.instant();
    scenario.process =
        () -> sample(true, Duration.between(start, scenario.clock.instant()).dividedBy(2));
    scenario.pass(19);
    assertThat(scenario.actions).isEmpty();
    scenario.pass(3);
    assertThat(scenario.actionNames()).containsExactly("Kill");
  }

  @ParameterizedTest
  @CsvSource({"false, 1", "true, 0"})
  void oneThatNeverListensIsKilledAfterTheGraceUnlessItIsOnlySlow(boolean runnable, int kills) {
    scenario.pluginView = PluginView.Absent::new;
    scenario.process = () -> sample(runnable, Duration.ZERO);
    scenario.pass(34);
    assertThat(scenario.actions).isEmpty();
    scenario.pass(2);
    assertThat(scenario.actionNames()).isEqualTo(Collections.nCopies(kills, "Kill"));
    assertThat(scenario.alerts()).containsOnly("plugin_down");
  }

  @Test
  void oneThatIsTooSlowToRegisterIsNotToldToExit() {
    scenario.resource.setStreaming(false);
    scenario.process = () -> sample(true, Duration.ZERO);
    scenario.pass(600);
    assertThat(scenario.actionNames()).containsOnly("Wake");
  }

  @Test
  void oneThatRegistersInVainIsToldToExitAtTheLimitEvenOnABusyNode() {
    scenario.kubelet = 0;
    scenario.process = () -> sample(true, Duration.ZERO);
    scenario.pass(600);
    assertThat(scenario.actionNames()).startsWith("Reregister", "Reregister", "Reregister", "Exit");
  }

  @Test
  void aPauseSparesEveryPluginButAFrozenOne() {
    scenario.paused = true;
    scenario.process = () -> sample(false, Duration.ZERO);
    scenario.pluginView = PluginView.Absent::new;
    scenario.pass(100);
    assertThat(scenario.actions).isEmpty();
    stopAnswering();
    scenario.pass(11);
    assertThat(scenario.actionNames()).containsExactly("Kill");
    assertThat(scenario.events).isEmpty();
  }

  @Test
  void aFreezeThatMustWaitForItsKillSendsNoEventDuringAPause() {
    scenario.process = () -> sample(false, Duration.ZERO);
    scenario.pluginView = PluginView.Absent::new;
    scenario.pass(36);
    assertThat(scenario.actionNames()).containsExactly("Kill");
    scenario.events.clear();
    scenario.paused = true;
    stopAnswering();
    scenario.pass(31);
    assertThat(scenario.actionNames()).containsExactly("Kill", "Kill");
    assertThat(scenario.events).isEmpty();
  }

  private void stopAnswering() {
    PluginView silent = new PluginView.Unresponsive(scenario.clock.instant());
    scenario.pluginView = () -> silent;
  }

  private static Optional<ProcessSample> sample(boolean runnable, Duration cpu) {
    return Optional.of(new ProcessSample(7, runnable, cpu));
  }
}
