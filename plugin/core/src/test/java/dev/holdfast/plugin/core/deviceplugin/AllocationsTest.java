package dev.holdfast.plugin.core.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Snapshot.PublishedPool;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.testkit.VirtualTime;
import io.grpc.Status;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class AllocationsTest {
  private static final AllocateRequest REQUEST = request("0");

  private final VirtualTime time = new VirtualTime();
  private final Semaphore gate = new Semaphore(0);
  private final CompletableFuture<Status> ended = new CompletableFuture<>();

  @AutoClose private final Allocations allocations = new Allocations(new VirtualScheduler(time));

  @Test
  void aCallThatHangsIsFailedAtItsDeadlineSoThatTheKubeletGoesOn() {
    ResourceState resource = resource(published(5, "a"));
    allocations.allocate(resource, REQUEST, Calls.observe(_ -> {}, ended::complete));
    time.advance(Allocations.DEADLINE.minusMillis(1));
    assertThat(ended).isNotDone();
    time.advance(Duration.ofMillis(1));
    assertThat(ended.join().getDescription()).contains("no answer within 3s");
    assertThat(resource.status().getAllocationErrors()).isEqualTo(1);
    gate.release();
  }

  @Test
  void aFixedAnswerNeedsNoWorker() {
    allocations.close();
    ResourceState resource =
        resource(published(5, "a", new Allocator.Fixed(ContainerAllocation.EMPTY)));
    allocations.allocate(resource, REQUEST, Calls.observe(_ -> {}, ended::complete));
    assertThat(ended).isCompletedWithValueMatching(Status::isOk);
  }

  @Test
  void stoppingWaitsForTheCallsInFlight() {
    allocations.allocate(
        resource(published(5, "a")), REQUEST, Calls.observe(_ -> {}, ended::complete));
    CompletableFuture<Void> drained = allocations.drained();
    assertThat(drained).isNotDone();
    gate.release();
    drained.join();
    assertThat(ended).isCompletedWithValueMatching(Status::isOk);
  }

  @Test
  void anIdThatTheKubeletPickedJustBeforeAPoolShrankIsStillAnswered() throws IOException {
    gate.release(10);
    ResourceState resource = resource(published(5, "a"));
    PublishedPool smaller = published(2, "b");
    assertThat(resource.update(smaller, new DeviceList(smaller.pool().devices()))).isTrue();
    assertThat(resource.allocate(List.of("4"))).isEqualTo(ContainerAllocation.EMPTY);
    time.advance(ResourceState.OVERLAP);
    assertThatThrownBy(() -> resource.allocate(List.of("4")))
        .hasMessage("rdma/a has no device \"4\"");
  }

  private ResourceState resource(PublishedPool published) {
    return new ResourceState(
        published,
        new DeviceList(published.pool().devices()),
        new VirtualScheduler(time),
        () -> {});
  }

  private PublishedPool published(int count, String fingerprint) {
    return published(
        count,
        fingerprint,
        _ -> {
          gate.acquireUninterruptibly();
          return ContainerAllocation.EMPTY;
        });
  }

  private static PublishedPool published(int count, String fingerprint, Allocator allocator) {
    return new PublishedPool(
        Pool.of(
            ResourceName.parse("rdma/a"), new Devices.Numbered(count, count), allocator, List.of()),
        fingerprint,
        false);
  }

  private static AllocateRequest request(String id) {
    return AllocateRequest.newBuilder()
        .addContainers(ContainerAllocateRequest.newBuilder().addIds(id))
        .build();
  }
}
