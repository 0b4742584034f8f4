package dev.holdfast.common.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.process.Environment;
import dev.holdfast.common.text.Json;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.slf4j.event.Level;

class LogSettingsTest {
  private static final Instant TIME = Instant.parse("2030-01-01T00:00:00.123456Z");

  @Test
  void aWholeSecondKeepsItsMilliseconds() {
    assertThat(
            new LogSettings(Level.INFO, LogSettings.Format.TEXT)
                .line(Instant.EPOCH, Level.INFO, "Loop", "a"))
        .isEqualTo("1970-01-01T00:00:00.000Z INFO a");
  }

  @Test
  void aTextRecordIsOneLine() {
    assertThat(
            new LogSettings(Level.INFO, LogSettings.Format.TEXT)
                .line(TIME, Level.WARN, "Loop", "a\nb"))
        .isEqualTo("2030-01-01T00:00:00.123Z WARN a\\nb");
  }

  @Test
  void aJsonRecordIsOneLine() throws IOException {
    String json =
        new LogSettings(Level.INFO, LogSettings.Format.JSON)
            .line(TIME, Level.WARN, "Loop", "a\n\"b\"");
    assertThat(json).doesNotContain("\n");
    assertThat(Json.parse(json).textFields())
        .isEqualTo(
            Map.of(
                "time",
                "2030-01-01T00:00:00.123Z",
                "level",
                "warn",
                "source",
                "Loop",
                "message",
                "a\n\"b\""));
  }

  @Test
  void theLevelSilencesWhatIsBelowIt() {
    LogSettings.from(new Environment(Map.of("HOLDFAST_LOG_LEVEL", "warn")), Level.INFO).install();
    assertThat(new LineLogger("dev.holdfast.X").isInfoEnabled()).isFalse();
    assertThat(new LineLogger("dev.holdfast.X").isWarnEnabled()).isTrue();
  }

  @Test
  void librariesShowOnlyErrors() {
    new LogSettings(Level.WARN, LogSettings.Format.TEXT).install();
    assertThat(new LineLogger("io.netty.X").isWarnEnabled()).isFalse();
    assertThat(new LineLogger("io.netty.X").isErrorEnabled()).isTrue();
  }
}
