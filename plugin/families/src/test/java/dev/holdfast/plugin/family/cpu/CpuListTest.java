package dev.holdfast.plugin.family.cpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.plugin.core.model.CpuList;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CpuListTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"5,4,9|4-5,9", "3-8,12,16|3-8,12,16", "7,1-3,2-4,7|1-4,7", "04|4", "''|''"})
  void printsTheCanonicalForm(String written, String canonical) {
    assertThat(CpuList.parse(written)).hasToString(canonical);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"1, 2", "1,,2", "1,", "0-7:2", "8-3", "-1", "1-2-3", "8192", "0-99999999999"})
  void refusesWhatIsNotAList(String written) {
    assertThatThrownBy(() -> CpuList.parse(written))
        .isExactlyInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("; ");
  }

  @Test
  void anySetSurvivesPrintingAndParsing() {
    Random random = new Random(1);
    for (int attempt = 0; attempt < 2000; attempt++) {
      int[] cpus = random.ints(random.nextInt(40), 0, 1 + random.nextInt(100)).toArray();
      assertThat(CpuList.parse(CpuList.of(IntStream.of(cpus)).toString()).stream().toArray())
          .isEqualTo(IntStream.of(cpus).sorted().distinct().toArray());
    }
  }

  @Test
  void anyTextGivesAListOrAdvice() {
    Random random = new Random(2);
    int parsed = 0;
    for (int attempt = 0; attempt < 20_000; attempt++) {
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(14), 0, 12).forEach(i -> text.append("01239,,-- x+".charAt(i)));
      try {
        CpuList list = CpuList.parse(text.toString());
        assertThat(CpuList.parse(list.toString())).isEqualTo(list);
        parsed++;
      } catch (IllegalArgumentException e) {
        assertThat(e)
            .as("%s", text)
            .isExactlyInstanceOf(IllegalArgumentException.class)
            .hasMessageContaining("; ");
      }
    }
    assertThat(parsed).isBetween(1000, 19_000);
  }
}
