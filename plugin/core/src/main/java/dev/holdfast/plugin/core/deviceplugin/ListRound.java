package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.files.Directories;
import dev.holdfast.common.kubelet.Checkpoint;
import dev.holdfast.common.kubelet.HealthyIds;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.model.ListCost;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Sends some lists, and times the kubelet. It writes its checkpoint when it has read a list. */
final class ListRound {
  /** Where a list goes. */
  interface Target {
    String resource();

    /** False once its stream has ended, or a newer list has replaced it. */
    boolean isWanted();

    void write(DeviceList list);
  }

  private static final Duration POLL = Duration.ofMillis(5);
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private record Sent(Target target, HealthyIds ids) {}

  private final Path pluginDir;
  private final Scheduler loop;
  private final int heldIds;
  private final Instant start;
  private final List<Sent> sent = new ArrayList<>();
  private Optional<String> checkpoint;
  private long newIds;

  ListRound(Path pluginDir, Scheduler loop, int heldIds) {
    this.pluginDir = pluginDir;
    this.loop = loop;
    this.heldIds = heldIds;
    start = loop.instant();
    checkpoint = checkpointIn(pluginDir);
  }

  static Optional<String> checkpointIn(Path pluginDir) {
    return Directories.identity(pluginDir.resolve(Checkpoint.FILE));
  }

  /** {@code added} is how many of the list's IDs are new to the kubelet. */
  void send(Target target, DeviceList list, int added) {
    sent.add(new Sent(target, list.healthyIds()));
    newIds += added;
    CompletableFuture.runAsync(
            () -> {
              if (target.isWanted()) {
                target.write(list);
              }
            },
            loop)
        .join();
  }

  long newIds() {
    return newIds;
  }

  boolean isWanted() {
    return sent.stream().anyMatch(each -> each.target().isWanted());
  }

  /** How long the kubelet took; empty if it does not show that. {@code meanwhile} may send more. */
  Optional<Duration> await(Runnable meanwhile) throws InterruptedException {
    while (isWanted()
        && !Durations.elapsed(
            start, PATIENCE.plus(ListCost.of(10 * newIds, heldIds)), loop.instant())) {
      Thread.sleep(POLL);
      meanwhile.run();
      Optional<String> before = checkpoint;
      checkpoint = checkpointIn(pluginDir);
      Instant seen = loop.instant();
      if (!checkpoint.equals(before) && isStored()) {
        return Optional.of(Duration.between(start, seen));
      }
    }
    return Optional.empty();
  }

  private boolean isStored() {
    try {
      Map<String, HealthyIds> stored = Checkpoint.healthyIds(pluginDir);
      return sent.stream()
          .filter(each -> each.target().isWanted())
          .allMatch(each -> HealthyIds.of(each.target().resource(), stored).equals(each.ids()));
    } catch (IOException e) {
      return false;
    }
  }
}
