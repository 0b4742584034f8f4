package dev.holdfast.plugin.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.names.ResourceName;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.PublishedPool;
import dev.holdfast.plugin.model.Selected;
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
          new Scheduler() {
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
    ResourceState shelf = shelf(offer(5, "a"));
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
    ResourceState shelf = shelf(offer(5, "a", new Allocator.Fixed(ContainerAllocation.EMPTY)));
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
    ResourceState shelf = shelf(offer(5, "a"));
    PublishedPool smaller = offer(2, "b");
    assertThat(shelf.stock(smaller, new DeviceList(smaller.pool().devices()))).isTrue();
    assertThat(shelf.allocate(List.of("4"))).isEqualTo(ContainerAllocation.EMPTY);
    time.advance(ResourceState.OVERLAP);
    assertThatThrownBy(() -> shelf.allocate(List.of("4"))).hasMessage("rdma/a has no device \"4\"");
  }

  @Test
  void theLargestPoolFitsTheKubeletsLimitAndOneMoreWouldNot() {
    assertThat(new DeviceList(new Devices.Numbered(Devices.MAX_NUMBERED, 0)).byteCount())
        .isLessThanOrEqualTo(Devices.MAX_LIST_BYTES);
    assertThat(new DeviceList(new Devices.Numbered(Devices.MAX_NUMBERED + 1, 0)).byteCount())
        .isGreaterThan(Devices.MAX_LIST_BYTES);
  }

  private ResourceState shelf(PublishedPool offer) {
    return new ResourceState(offer, new DeviceList(offer.pool().devices()), time, () -> {});
  }

  private PublishedPool offer(int count, String fingerprint) {
    return offer(
        count,
        fingerprint,
        _ -> {
          gate.acquireUninterruptibly();
          return ContainerAllocation.EMPTY;
        });
  }

  private static PublishedPool offer(int count, String fingerprint, Allocator allocator) {
    return new PublishedPool(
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
