package dev.holdfast.watchdog.diagnose;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.alarm.Alarm;
import dev.holdfast.watchdog.alarm.AlarmFile;
import dev.holdfast.watchdog.alarm.Alarms;
import dev.holdfast.watchdog.alarm.Detail;
import dev.holdfast.watchdog.alarm.Subject;
import dev.holdfast.watchdog.alarm.Symptom;
import dev.holdfast.watchdog.observe.Safeguard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a watchdog knows of the time before its own start. */
class NewWatchdogTest {
  private final Scenario scenario = new Scenario();

  @BeforeEach
  void guardAnotherVendorsPlugin() {
    scenario.guardThirdParty();
    scenario.budget = 0;
  }

  @Test
  void aLostPluginStaysAnAlarmOnANodeThatHasJustBooted() {
    scenario.pass(10);
    lose();
    scenario.pass(40);
    scenario.events.clear();
    scenario.replaceWatchdog();
    for (int second = 0; second < 400; second++) {
      scenario.pass(1);
      assertThat(scenario.alerts()).containsExactly("unregistered");
    }
    assertThat(scenario.reasons()).doesNotContain("ResourceLost");
  }

  @Test
  void aNewPodOnAnOldNodeGetsNoStartUpGrace() {
    scenario.clock.advance(Duration.ofMinutes(5));
    lose();
    scenario.pass(35);
    assertThat(scenario.alerts()).containsExactly("unregistered");
  }

  @Test
  void anOldMachineThatHasJustJoinedTheClusterGetsTheGrace() {
    scenario.clock.advance(Duration.ofDays(9));
    scenario.readySince = scenario.clock.instant().minusSeconds(60);
    lose();
    scenario.safeguards.put(Safeguard.NODE_WATCH, new Safeguard.Untested());
    scenario.seesNode = false;
    scenario.pass(3);
    scenario.safeguards.put(Safeguard.NODE_WATCH, new Safeguard.Works());
    scenario.seesNode = true;
    scenario.pass(270);
    assertThat(scenario.events).isEmpty();
    scenario.pass(3);
    assertThat(scenario.alerts()).containsExactly("unregistered");
  }

  @Test
  void aReadyTimeInTheFutureDoesNotLengthenTheGrace() {
    scenario.readySince = scenario.clock.instant().plus(Duration.ofDays(1));
    lose();
    scenario.pass(336);
    assertThat(scenario.alerts()).containsExactly("unregistered");
  }

  @Test
  void watchdogsThatEachEndWithinTheGraceStillRaiseTheAlarm() {
    scenario.pass(10);
    lose();
    for (int watchdogs = 0; watchdogs < 2; watchdogs++) {
      scenario.pass(16);
      scenario.replaceWatchdog();
    }
    assertThat(scenario.alerts()).isEmpty();
    scenario.pass(6);
    assertThat(scenario.alerts()).containsExactly("unregistered");
  }

  @Test
  void theDowntimeOfAShutdownDoesNotCountAfterTheBoot() {
    scenario.pass(10);
    lose();
    scenario.pass(30);
    scenario.bootedAt = scenario.clock.instant();
    scenario.replaceWatchdog();
    scenario.pass(290);
    assertThat(scenario.events).isEmpty();
  }

  @Test
  void thePauseHoldsUntilTheNodeHasBeenSeen() {
    scenario.budget = 3;
    scenario.paused = true;
    scenario.checkpointed = Optional.of(Map.of(Scenario.A, 8));
    lose();
    scenario.pass(10);
    scenario.seesNode = false;
    scenario.replaceWatchdog();
    scenario.pass(600);
    assertThat(scenario.events).isEmpty();
    assertThat(scenario.actions).isEmpty();
  }

  @Test
  void theFirstWatchdogOnANodeRaisesNothingBeforeItCanKnowOfAPause() {
    scenario.kubelet = 7;
    scenario.safeguards.put(Safeguard.NODE_WATCH, new Safeguard.Untested());
    scenario.seesNode = false;
    scenario.pass(9);
    assertThat(scenario.events).isEmpty();
    scenario.setSafeguard(Safeguard.NODE_WATCH, true, "no answer");
    scenario.pass(0);
    assertThat(scenario.reasons()).containsExactly("DevicesMissing");
  }

  @Test
  void aFileOfFormatVersionOneOpensWholeButForAnAlarmOfALaterRelease(@TempDir Path state)
      throws IOException {
    Files.copy(Samples.path("state-v1/alarms.json"), state.resolve("alarms.json"));
    Alarms alarms =
        new AlarmFile(new StateFile(state, "alarms.json"), "8f1c")
            .follow(Alarms.NONE, Instant.EPOCH);
    assertThat(alarms.open())
        .extracting(Alarm::subject, Alarm::symptom, Alarm::occurrence, Alarm::detail)
        .containsExactly(
            tuple(
                Subject.Check.NODE.of("held_twice"),
                Symptom.HELD_TWICE,
                "ns/a and ns/b",
                new Detail("ns/a and ns/b", "two pods")),
            tuple(
                Subject.Check.REGISTRATION.of(Scenario.A), Symptom.DISCONNECTED, "", Detail.NONE));
    assertThat(alarms.hasDowntime(Scenario.A)).isTrue();
  }

  private void lose() {
    scenario.kubelet = 0;
    scenario.node = 0;
    scenario.capacity = 0;
  }
}
