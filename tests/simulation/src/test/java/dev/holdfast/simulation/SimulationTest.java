package dev.holdfast.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.testkit.Repeats;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A share of what {@code scripts/soak --simulate} runs. A broken rule throws, naming its seed. */
class SimulationTest {
  @BeforeAll
  static void quiet() {
    new LogSettings(org.slf4j.event.Level.ERROR, LogSettings.Format.TEXT).install();
  }

  @ParameterizedTest(name = "{1}")
  @CsvSource({
    "9, a displacement while the list is empty",
    "1272, the kubelet stops while the old pod yields",
    "4695, a pool is withdrawn while its stream is lost",
    "5807, a pod dies in a handover with a resource that only it had",
    "130328, a rollout begins within the grace of an outage while a link is down",
    "226131, a new pod's plugin freezes before its watchdog exits at the rollout gate",
    "275921, a rollout begins while the old plugin starts and no list of pods can be had"
  })
  void aSeedThatOnceFoundAFaultConverges(long seed, String story) {
    assertThat(Simulation.run(seed, Flaw.NONE, /* withExtras= */ false))
        .as(story)
        .hasValueSatisfying(took -> assertThat(took).isLessThan(Duration.ofMinutes(1)));
  }

  @ParameterizedTest(name = "{1}")
  @CsvSource({
    "214, a new pod's plugin hangs before it listens while its watchdog keeps exiting",
    "382, two pods write the alarms while the old one's plugin hangs",
    "1868, a pod on standby does not know of a pool that the owner has gained",
    "3936, the rollout gate and the rule for a frozen plugin both want to kill it",
    "13562, a new pod's plugin ends while a pool that only it expects has no device",
    "50967, a rollout begins while the old plugin is down and the kubelet stalls",
    "53839, the gate's time is up just after that rule has killed the plugin",
    "7954, a new installation's plugin is starved before its first answer",
    "104440, a removed pool returns to the config while no plugin runs",
    "159527, an upgrade's new pool waits for its device while the new pod stands by",
    "249040, a starved successor wakes while a broken third pod owns the node",
    "253347, on a full disk a successor comes and goes while the owner is starved",
    "334609, the old pod's registration lands behind its successor's and then times out",
    "437696, the kubelet restarts while only its list of pods shows the old pod",
    "447973, during a pause a plugin freezes soon after the last one was killed",
    "781098, a pause begins and ends between two of the checks",
    "138507, the watchdog looks in the very moment in which its plugin starts",
    "64448, the watchdog is replaced while the plugin of a pool that never had a device is down"
  })
  void aSeedThatOnceFoundAFaultOfTheWatchdogConverges(long seed, String story) {
    assertThat(Simulation.run(seed, Flaw.NONE)).as(story).isPresent();
  }

  @Test
  void aDisplacementBeforeTheFirstListIsRepairedOnceTheKubeletDropsTheResource() {
    Consumer<SimNode> competitorAtTheKubeletsStart =
        node -> {
          node.kubelet.stop();
          node.time.advance(Duration.ofMillis(20));
          node.startKubelet();
          new SimCompetingPlugins(node).compete();
        };
    // With this seed the competitor comes and goes between Register and the first list.
    assertThat(Simulation.run(new SimNode(367, Flaw.NONE), competitorAtTheKubeletsStart))
        .hasValueSatisfying(
            took -> assertThat(took).isBetween(Duration.ofMinutes(4), Duration.ofMinutes(6)));
  }

  @Test
  void everySequenceKeepsTheRulesAndNearlyAllAreWellWithinAMinute() {
    int sequences = Repeats.of(300, 2000);
    assertThat(
            LongStream.range(0, sequences)
                .parallel()
                .mapToObj(seed -> Simulation.run(seed, Flaw.NONE))
                .flatMap(Optional::stream)
                .filter(took -> took.toSeconds() <= 60)
                .count())
        .isGreaterThan(sequences * 99L / 100);
  }

  @Test
  void everySequenceWithOtherVendorsKeepsTheRulesAndFewHideADisplacement() {
    // These found a plugin's own unhealthy list taken for a loss, and unseen displacements on 1.37.
    LongStream found =
        LongStream.of(633, 714, 732, 2039, 2732, 9867, 18345, 31537, 39969, 46317, 82112);
    int sequences = Repeats.of(300, 600);
    assertThat(
            LongStream.concat(found, LongStream.range(0, sequences))
                .parallel()
                .mapToObj(seed -> VendorSimulation.run(seed, Flaw.NONE))
                .filter(VendorSimulation.Outcome.HIDDEN::equals)
                .count())
        .isLessThan(sequences / 100);
  }

  @ParameterizedTest(name = "{2}")
  @CsvSource({
    "203484, REPAIRED, another process registers between two reconnects on 1.37",
    "295590, REPAIRED, another process serves as many devices for a moment during a loss",
    "583303, RESTARTED_BY_HAND, a DRA driver is down through two restarts of the kubelet",
    "669789, REPAIRED, another process registers around a reconnect that follows a failed one",
    "310439, HIDDEN, another process exits before the kubelet has dialled it",
    "659678, HIDDEN, the same before the plugin's stream ends",
    "322001, HIDDEN, the same after a restart of the plugin"
  })
  void aSeedWithAnotherVendorEndsAs(long seed, VendorSimulation.Outcome outcome, String story) {
    assertThat(VendorSimulation.run(seed, Flaw.NONE)).as(story).isEqualTo(outcome);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          REUSES_THE_PATH        | 42    | the kubelet missed a later loss
          IGNORES_A_FAILED_DIAL  | 199   | the kubelet missed a later loss
          IGNORES_THE_CHECKPOINT | 1     | called its devices unhealthy was reconnected
          TRUSTS_A_FROZEN_PLUGIN | 11674 | still frozen was called restored
          """)
  void eachCheckOfAReconnectFailsOnItsFlaw(Flaw flaw, long seed, String message) {
    assertThatThrownBy(() -> VendorSimulation.run(seed, flaw))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          WAITS_WITHOUT_END        | 0   | was not usable, and no alarm was open
          FORGETS_ALARMS           | 0   | an alarm was lost with its watchdog
          TAKES_STARVED_FOR_FROZEN | 0   | a plugin that did not hang was killed
          TRUSTS_THE_LIST          | 0   | two running containers have the same device
          WRITES_ONCE              | 0   | an alarm outlasted its fault
          NO_HOOK                  | 500 | a pod that served was replaced with one that cannot
          """)
  void eachCheckFailsOnTheFlawThatItIsFor(Flaw flaw, long firstSeed, String message) {
    assertThatThrownBy(
            () -> LongStream.range(firstSeed, 2000).forEach(seed -> Simulation.run(seed, flaw)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining(message);
  }

  @Test
  void noCountFallsUnlessTheConfigOrTheHardwareSaysSo() {
    assertThatCode(() ->
            LongStream.range(0, Repeats.of(15, 100))
                .parallel()
                .forEach(seed -> ConfigSimulation.run(seed, Flaw.NONE)))
        .doesNotThrowAnyException();
  }

  @Test
  void theCheckOfTheCountsFailsOnItsFlaw() {
    assertThatThrownBy(() ->
            LongStream.range(0, 100)
                .forEach(seed -> ConfigSimulation.run(seed, Flaw.FORGETS_LAST_GOOD)))
        .hasMessageContaining("by accident");
  }

  @Test
  void noExclusiveNodeGroupOrCpuIsInTwoRunningContainers() {
    // All but the first found a gap while the checkpoint could not be read.
    LongStream found =
        LongStream.of(25957, 1235, 2208, 2636, 3524, 6058, 46243, 53485, 77359, 81409, 172668);
    assertThatCode(() ->
            LongStream.concat(found, LongStream.range(0, Repeats.of(400, 1000)))
                .parallel()
                .forEach(seed -> OwnershipSimulation.run(seed, Flaw.NONE)))
        .doesNotThrowAnyException();
  }

  @ParameterizedTest
  @ValueSource(longs = {12517, 70632})
  void aVfThatSeveralSharedPoolsHadWaitsOnlyOnce(long seed) {
    assertThatCode(() -> OwnershipSimulation.run(seed, Flaw.NONE)).doesNotThrowAnyException();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "OWNS_BY_ADDRESS, two running containers have the same exclusive hardware",
    "NEVER_CHECKS_ANSWERS, a container restarted with other hardware"
  })
  void eachCheckOfOwnershipFailsOnItsFlaw(Flaw flaw, String message) {
    assertThatThrownBy(
            () -> LongStream.range(0, 1000).forEach(seed -> OwnershipSimulation.run(seed, flaw)))
        .hasMessageContaining(message);
  }

  @Test
  void everyRebootKeepsTheRules() {
    assertThatCode(() ->
            LongStream.range(0, Repeats.of(1500, 4000))
                .parallel()
                .forEach(seed -> RebootSimulation.run(seed, Flaw.NONE)))
        .doesNotThrowAnyException();
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "NO_DECOY, the handover left a gap",
    "NOT_REGISTERED_AGAIN, the kubelet missed a later loss",
    "TIMES_OUT_FROM_ITS_START, a pod was refused admission",
    "COMPARES_FILE_TIMES, a pod was refused admission",
    "IGNORES_A_REMOVAL, the pool of a removed installation was listed",
    "NO_SYNC, the Node trailed the kubelet"
  })
  void eachCheckOfARebootFailsOnItsFlaw(Flaw flaw, String message) {
    assertThatThrownBy(
            () -> LongStream.range(0, 100).forEach(seed -> RebootSimulation.run(seed, flaw)))
        .hasMessageContaining(message);
  }
}
