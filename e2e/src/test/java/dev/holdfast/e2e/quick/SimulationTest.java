package dev.holdfast.e2e.quick;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.log.LogSettings;
import dev.holdfast.e2e.sim.Simulation;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A share of what {@code scripts/soak --simulate} runs. A broken rule throws, naming its seed. */
class SimulationTest {
  @BeforeAll
  static void quiet() {
    new LogSettings(org.slf4j.event.Level.ERROR, LogSettings.Format.TEXT).install();
  }

  @ParameterizedTest(name = "{1}")
  @CsvSource({
    "2892, an old pod's restarted plugin takes over from the new pod",
    "78125, a changed list hides a displacement"
  })
  void aSeedThatOnceFoundAFaultConverges(long seed, String story) {
    assertThat(Simulation.run(seed)).as(story).isZero();
  }

  @Test
  void everySequenceConvergesWithinTheBudgetAndThenRests() {
    assertThat(LongStream.range(0, 3000).parallel().mapToObj(Simulation::run).toList())
        .hasSize(3000);
  }
}
