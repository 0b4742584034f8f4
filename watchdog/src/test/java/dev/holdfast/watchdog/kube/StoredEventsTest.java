package dev.holdfast.watchdog.kube;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.common.files.StateDirectory;
import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.files.Storage;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.testkit.FakeApiServer;
import dev.holdfast.testkit.ManualClock;
import dev.holdfast.testkit.Samples;
import dev.holdfast.watchdog.alarm.NodeEvent;
import dev.holdfast.watchdog.alarm.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Events outlive the watchdog that raised them. A sender that is neither started nor closed stands
 * for a watchdog that is killed before it has sent anything.
 */
class StoredEventsTest extends ApiServerFixture {
  private static final String FILE = "events.json";
  private static final String SAMPLE = Samples.text("state-v1/" + FILE);
  private static final NodeEvent LOST = new NodeEvent(Reason.RESOURCE_LOST, "gone");
  private static final NodeEvent DOWN = new NodeEvent(Reason.PLUGIN_DOWN, "down");

  private Path state;

  @BeforeEach
  void useAStateDirectory(@TempDir Path directory) {
    state = directory;
  }

  @Test
  void anEventThatTheServerDidNotTakeBeforeTheExitIsSentByTheNextWatchdog() {
    server.setDown(true);
    try (EventSender first = sender()) {
      first.start();
      first.add(LOST);
    }
    server.setDown(false);
    runUntilAllIsSent();
    assertThat(server.reasons()).containsExactly("ResourceLost");
  }

  @Test
  void aKilledWatchdogsEventsKeepTheirOrderAndTimeAndAreSentOnce() {
    Instant happened = clock.instant();
    EventSender killed = sender();
    killed.add(LOST);
    killed.add(DOWN);
    clock.advance(Duration.ofHours(2));

    // The next process's monotonic clock has nothing to do with the wall clock or the last one's.
    ManualClock monotonic = new ManualClock();
    monotonic.advance(Duration.ofDays(30));
    try (EventSender next =
        new EventSender(api, FakeApiServer.NODE, WriteDelay.NONE, file(), monotonic, clock)) {
      next.start();
      await().until(() -> next.waiting() == 0);
    }
    assertThat(server.reasons()).containsExactly("ResourceLost", "PluginDown");
    assertThat(server.events())
        .extracting(event -> event.get("firstTimestamp").text())
        .containsOnly(happened.toString());

    server.expireEvents();
    runUntilAllIsSent();
    assertThat(server.events()).isEmpty();
  }

  @Test
  void aFileOfFormatVersionOneIsWrittenAsItIsRead() throws IOException {
    Files.writeString(state.resolve(FILE), SAMPLE);
    sender().add(new NodeEvent(Reason.REREGISTERED, "routine"));
    assertThat(state.resolve(FILE)).hasContent(SAMPLE);
  }

  @Test
  void anEventThatWasSentJustBeforeAKillIsNotDuplicated() throws IOException {
    for (int run = 0; run < 2; run++) {
      Files.writeString(state.resolve(FILE), SAMPLE);
      runUntilAllIsSent();
    }
    assertThat(server.events()).hasSize(1);
    assertThat(server.events().getFirst().textFields())
        .containsEntry("reason", "PluginRestarted")
        .containsEntry("count", "2")
        .containsEntry("firstTimestamp", "2029-12-31T23:58:00Z")
        .containsEntry("lastTimestamp", "2029-12-31T23:59:00Z");
  }

  @Test
  void theNewPodSendsWhatTheOldPodRaisesAfterTheNewOneHasStarted() {
    try (EventSender newPod = sender()) {
      newPod.start();
      newPod.add(DOWN);
      await().until(() -> server.events().size() == 1 && stored().isEmpty());
      sender().add(LOST);
      await().until(() -> server.reasons().equals(List.of("PluginDown", "ResourceLost")));
    }
  }

  @Test
  void twoWatchdogsKeepEachOthersEventsAndBothMaySendThem() {
    try (EventSender oldPod = sender();
        EventSender newPod = sender()) {
      oldPod.add(LOST);
      newPod.add(DOWN);
      oldPod.add(LOST);
      assertThat(stored()).hasSize(2);
      oldPod.start();
      newPod.start();
      await().until(() -> oldPod.waiting() + newPod.waiting() == 0);
    }
    assertThat(server.reasons()).containsExactlyInAnyOrder("ResourceLost", "PluginDown");
    assertThat(stored()).isEmpty();
  }

  @Test
  void nothingIsWrittenAtRestOrForRoutineEvents() {
    try (EventSender events = sender()) {
      events.start();
      events.add(new NodeEvent(Reason.REREGISTERED, "routine"));
      await().until(() -> server.events().size() == 1);
    }
    assertThat(state).isEmptyDirectory();
  }

  @Test
  void theFileIsBoundedAndKeepsTheNewestEvents() {
    EventSender killed = sender();
    for (int i = 0; i < EventQueue.CAPACITY + 2; i++) {
      killed.add(new NodeEvent(Reason.RESOURCE_LOST, i + " " + "x".repeat(2000)));
    }
    assertThat(stored())
        .hasSize(EventQueue.CAPACITY)
        .extracting(event -> event.get("message").text())
        .allMatch(message -> message.length() == 1000)
        .first()
        .asString()
        .startsWith("2 ");
  }

  @ParameterizedTest
  @CsvSource({
    "}]}}, ''",
    "PluginRestarted, FromALaterVersion",
    "node-1, node-2",
    "0123456789abcdef, /../other",
    "1893455940000, 1893355940000",
    "1893455940000, 9223372036854775807",
  })
  void aDamagedForeignOrOldEntryIsDropped(String good, String bad) throws IOException {
    Files.writeString(state.resolve(FILE), SAMPLE.replace(good, bad));
    sender().add(LOST);
    runUntilAllIsSent();
    assertThat(server.reasons()).containsExactly("ResourceLost");
  }

  @Test
  void anUnwritableDirectoryHoldsUpNoEventAndLaterGetsNoneThatWasSent() throws IOException {
    Files.delete(state);
    Files.createFile(state);
    StateDirectory directory = new StateDirectory(state);
    try (EventSender events =
        new EventSender(
            api, FakeApiServer.NODE, WriteDelay.NONE, directory.open(FILE), clock, clock)) {
      events.start();
      events.add(LOST);
      await().until(() -> events.waiting() == 0);
    }
    assertThat(server.reasons()).containsExactly("ResourceLost");
    assertThat(directory.flush()).isPresent();

    Files.delete(state);
    assertThat(directory.flush()).isEmpty();
    assertThat(stored()).isEmpty();
  }

  private void runUntilAllIsSent() {
    try (EventSender next = sender()) {
      next.start();
      await().until(() -> next.waiting() == 0);
    }
  }

  private EventSender sender() {
    return new EventSender(api, FakeApiServer.NODE, WriteDelay.NONE, file(), clock, clock);
  }

  private Storage file() {
    return new StateFile(state, FILE);
  }

  private List<JsonValue> stored() {
    return file().read().get("events").items();
  }
}
