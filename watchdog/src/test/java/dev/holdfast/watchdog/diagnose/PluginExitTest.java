package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.watchdog.alarm.Action;
import dev.holdfast.watchdog.expect.Expected;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Another plugin exits, and the counts of Holdfast's resource stay right. */
class PluginExitTest {
  private static final Action AGAIN = new Action.RegisterAgain(Scenario.A);

  private final Scenario scenario = new Scenario();

  @BeforeEach
  void serve() {
    scenario.pass(60);
    scenario.lastPluginExit = Optional.of(scenario.clock.instant());
  }

  @Test
  void thePluginRegistersAgainOnceAndWithNoEvent() {
    scenario.pass(2);
    assertThat(scenario.actions).containsExactly(AGAIN);
    scenario.pass(60);
    assertThat(scenario.actions).containsExactly(AGAIN);
    assertThat(scenario.events).isEmpty();
  }

  @Test
  void itWaitsWhileTheCheckpointIsTheEvidenceOfAnotherVendorsLoss() {
    scenario.others.put("vendor.example/gpu", new Expected(8, "WATCHDOG_EXPECT", 0, true));
    scenario.pass(20);
    assertThat(scenario.actions).isEmpty();
    scenario.pass(15);
    assertThat(scenario.actions).containsExactly(AGAIN);
  }
}
