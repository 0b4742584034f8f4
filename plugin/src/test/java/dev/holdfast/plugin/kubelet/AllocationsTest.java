package dev.holdfast.plugin.kubelet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.plugin.inventory.Offer;
import dev.holdfast.plugin.pool.Allocator;
import dev.holdfast.plugin.pool.Answer;
import dev.holdfast.plugin.pool.Devices;
import dev.holdfast.plugin.pool.Pool;
import dev.holdfast.plugin.pool.Selected;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.testkit.VirtualTime;
import io.grpc.Status;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AllocationsTest {
  private static final AllocateRequest REQUEST = request("0");

  private final VirtualTime time = new VirtualTime();
  private final Semaphore gate = new Semaphore(0);
  private final CompletableFuture<Status> ended = new CompletableFuture<>();

  @AutoClose
  private final Allocations allocations =
      new Allocations(
          new Timers() {
            @Override
            public Instant instant() {
              return time.instant();
            }

            @Override
            public Runnable after(Duration delay, Runnable task) {
              return time.after(delay, task);
            }
          });

  @Test
  void aCallThatHangsIsFailedAtItsDeadlineSoThatTheKubeletGoesOn() {
    Shelf shelf = shelf(offer(5, "a"));
    allocations.allocate(shelf, REQUEST, Calls.observe(_ -> {}, ended::complete));
    time.advance(Allocations.DEADLINE.minusMillis(1));
    assertThat(ended).isNotDone();
    time.advance(Duration.ofMillis(1));
    assertThat(ended.join().getDescription()).contains("no answer within 3s");
    assertThat(shelf.errors()).isEqualTo(1);
    gate.release();
  }

  @Test
  void aFixedAnswerNeedsNoWorker() {
    allocations.close();
    Shelf shelf = shelf(offer(5, "a", new Allocator.Fixed(Answer.EMPTY)));
    allocations.allocate(shelf, REQUEST, Calls.observe(_ -> {}, ended::complete));
    assertThat(ended).isCompletedWithValueMatching(Status::isOk);
  }

  @Test
  void stoppingWaitsForTheCallsInFlight() {
    allocations.allocate(shelf(offer(5, "a")), REQUEST, Calls.observe(_ -> {}, ended::complete));
    CompletableFuture<Void> drained = allocations.drained();
    assertThat(drained).isNotDone();
    gate.release();
    drained.join();
    assertThat(ended).isCompletedWithValueMatching(Status::isOk);
  }

  @Test
  void anIdThatTheKubeletPickedJustBeforeAPoolShrankIsStillAnswered() throws IOException {
    gate.release(10);
    Shelf shelf = shelf(offer(5, "a"));
    Offer smaller = offer(2, "b");
    assertThat(shelf.stock(smaller, new DeviceList(smaller.pool().devices()))).isTrue();
    assertThat(shelf.allocate(List.of("4"))).isEqualTo(Answer.EMPTY);
    time.advance(Shelf.OVERLAP);
    assertThatThrownBy(() -> shelf.allocate(List.of("4"))).hasMessage("rdma/a has no device \"4\"");
  }

  @Test
  void theLargestPoolFitsTheKubeletsLimitAndOneMoreWouldNot() {
    assertThat(new DeviceList(new Devices.Numbered(Devices.MAX_NUMBERED, 0)).byteCount())
        .isLessThanOrEqualTo(Devices.MAX_LIST_BYTES);
    assertThat(new DeviceList(new Devices.Numbered(Devices.MAX_NUMBERED + 1, 0)).byteCount())
        .isGreaterThan(Devices.MAX_LIST_BYTES);
  }

  private Shelf shelf(Offer offer) {
    return new Shelf(offer, new DeviceList(offer.pool().devices()), time, () -> {});
  }

  private Offer offer(int count, String fingerprint) {
    return offer(
        count,
        fingerprint,
        _ -> {
          gate.acquireUninterruptibly();
          return Answer.EMPTY;
        });
  }

  private static Offer offer(int count, String fingerprint, Allocator allocator) {
    return new Offer(
        new Pool(
            ResourceName.parse("rdma/a"),
            new Devices.Numbered(count, count),
            new Selected(count, 0),
            allocator,
            List.of(),
            "",
            List.of(),
            List.of(),
            OptionalInt.empty(),
            List.of()),
        fingerprint,
        false);
  }

  private static AllocateRequest request(String id) {
    return AllocateRequest.newBuilder()
        .addContainers(ContainerAllocateRequest.newBuilder().addIds(id))
        .build();
  }
}
