package dev.holdfast.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.boot.plan.Answers;
import dev.holdfast.boot.plan.Listing;
import dev.holdfast.boot.plan.PodDirectories;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.time.Wakeup;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.testkit.Trees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LostPodsTest {
  @TempDir Path pods;
  private final Wakeup stop = new Wakeup();

  @BeforeEach
  void endAPod() throws IOException {
    Files.createDirectories(pods.resolve("uid/volumes/kubernetes.io~projected"));
  }

  @ParameterizedTest
  @CsvSource({"9, false", "12, true"})
  void anEndedPodCountsAsDeletedIfItsDirectoryGoesWithinTenSeconds(int goesAfter, boolean isLost)
      throws InterruptedException {
    AtomicInteger seconds = new AtomicInteger();
    InstantSource clock =
        () -> {
          int now = seconds.getAndAdd(3);
          if (now == goesAfter) {
            Trees.delete(pods.resolve("uid"));
          }
          return Instant.ofEpochSecond(now);
        };
    assertThat(lostPods(clock).await(stop).isPresent()).isEqualTo(isLost);
  }

  @Test
  void nothingIsReportedIfTheUnitStopsBeforeThat() throws InterruptedException {
    stop.signal();
    assertThat(lostPods(InstantSource.fixed(Instant.EPOCH)).await(stop)).isEmpty();
  }

  private LostPods lostPods(InstantSource clock) {
    Listing listing =
        new Listing(
            ResourceName.parse("vendor.io/gpu"),
            Devices.none(),
            List.of("uid"),
            new Answers(Map.of(), Map.of(), pods),
            Optional.empty(),
            /* othersMayListTheSame= */ false);
    return new LostPods(new PodDirectories(pods), List.of(listing), clock);
  }
}
