package dev.holdfast.e2e.quick;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.e2e.sim.Simulation;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A share of what {@code scripts/soak --simulate} runs. A broken rule throws, naming its seed. */
class SimulationTest {
  @Test
  void everySequenceConvergesWithinTheBudgetAndThenRests() {
    assertThat(Simulation.run(LongStream.range(0, 3000))).hasSize(3000);
  }
}
