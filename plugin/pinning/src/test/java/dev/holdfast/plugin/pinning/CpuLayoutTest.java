package dev.holdfast.plugin.pinning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.core.model.CpuList;
import dev.holdfast.plugin.family.cpu.GrantedCpus;
import dev.holdfast.plugin.nri.CpuSettings;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The rules for one container, under random pools, grants and settings. */
class CpuLayoutTest {
  @Test
  void aChangeIsValidMakesTheContainerRightAndIsNeededOnce() {
    for (int seed = 0; seed < 5000; seed++) {
      Random random = new Random(seed);
      CpuLayout layout =
          new CpuLayout(
              some(random),
              Optional.of(some(random)).filter(_ -> random.nextInt(4) > 0),
              some(random));
      CpuList shared = some(random);
      GrantedCpus granted =
          new GrantedCpus(some(random), shared, shared.isEmpty() ? 0 : 1 + random.nextInt(3000));
      CpuSettings before =
          new CpuSettings(
              some(random).toString(), random.nextInt(3) * 40_000L, random.nextInt(3) * 50_000L);
      CpuSettings change = layout.change(granted, before);
      CpuSettings after =
          new CpuSettings(
              change.cpus().isEmpty() ? before.cpus() : change.cpus(),
              change.quota() == 0 ? before.quota() : change.quota(),
              change.period() == 0 ? before.period() : change.period());
      String what = "seed " + seed;
      assertThat(CpuList.parse(change.cpus()).without(layout.online()))
          .as(what)
          .isEqualTo(CpuList.NONE);
      assertThat(layout.change(granted, after)).as(what).isEqualTo(CpuSettings.NONE);
      assertThat(change.quota())
          .as(what)
          .matches(quota ->
              quota == 0
                  || (quota >= 1000
                      && granted.exclusive().isEmpty()
                      && (before.quota() == 0 || quota < before.quota())));
      CpuList exclusive = granted.exclusive().intersect(layout.online());
      if (!exclusive.isEmpty()) {
        assertThat(exclusive.without(CpuList.parse(after.cpus()))).as(what).isEqualTo(CpuList.NONE);
        assertThat(CpuList.parse(after.cpus()).equals(exclusive) || !shared.isEmpty())
            .as(what)
            .isTrue();
      }
    }
  }

  /** Often none. */
  private static CpuList some(Random random) {
    return CpuList.of(random.ints(random.nextInt(3) * 3L, 0, 8));
  }
}
