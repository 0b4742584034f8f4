package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.text.Text;
import dev.holdfast.common.time.Durations;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.StartCheck;
import dev.holdfast.proto.deviceplugin.AllocateRequest;
import dev.holdfast.proto.deviceplugin.AllocateResponse;
import dev.holdfast.proto.deviceplugin.ContainerAllocateRequest;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.PreferredAllocationRequest;
import dev.holdfast.proto.deviceplugin.PreferredAllocationResponse;
import io.grpc.Status;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers Allocate within a deadline, and off the event loop if it may block. The kubelet sets no
 * deadline, and starts no pod of any kind until it has its answer.
 */
public final class Allocations implements AutoCloseable {
  static final Duration DEADLINE = Duration.ofSeconds(3);

  private static final Logger LOG = LoggerFactory.getLogger(Allocations.class);
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(2);
  private static final int MAX_WORKERS = 8;

  private final Scheduler scheduler;
  private final ExecutorService workers;
  // Many containers can start at once, and must leave Allocate its workers.
  private final ExecutorService startChecks = Worker.newThread("start-checks");
  private final Map<StreamObserver<?>, CompletableFuture<?>> inFlight = new ConcurrentHashMap<>();

  public Allocations(Scheduler scheduler) {
    this(
        scheduler,
        new ThreadPoolExecutor(
            1,
            MAX_WORKERS,
            1,
            TimeUnit.MINUTES,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("allocate").daemon().factory()));
  }

  /** {@code workers} must reject a task when none of them is free. */
  public Allocations(Scheduler scheduler, ExecutorService workers) {
    this.scheduler = scheduler;
    this.workers = workers;
  }

  /** Runs the task where Allocate runs, so that a probe fails when Allocate would hang. */
  public void probe(Runnable task) {
    if (!submit(task)) {
      LOG.debug("Every Allocate worker is stuck, so the probe goes unanswered");
    }
  }

  /** Protobuf sets each message type up at its first use, which no pod should wait for. */
  public void warmUp() {
    probe(() -> {
      ContainerAllocateRequest.Builder request = ContainerAllocateRequest.newBuilder().addIds("0");
      ContainerAllocation answer =
          ContainerAllocation.EMPTY
              .withEnvs(Map.of("A", "a"))
              .withDevices(List.of(ContainerAllocation.DeviceNode.at("/dev/null", "r")));
      var _ = AllocateRequest.newBuilder().addContainers(request).build().toByteArray();
      var _ =
          AllocateResponse.newBuilder()
              .addContainers(AnswerCodec.encode(answer))
              .build()
              .toByteArray();
    });
  }

  public void allocate(
      ResourceState resource, AllocateRequest request, StreamObserver<AllocateResponse> call) {
    scheduler.checkOnLoop();
    CompletableFuture<AllocateResponse> result = new CompletableFuture<>();
    CompletableFuture<?> answered =
        result.handle((response, failure) -> {
          resource.countAllocate(failure == null);
          if (failure == null) {
            Calls.reply(call, response);
          } else {
            fail(resource, request, call, Text.cause(failure));
          }
          return true;
        });
    Runnable work =
        () -> {
          try {
            result.complete(answer(resource, request));
          } catch (IOException | RuntimeException e) {
            result.completeExceptionally(e);
          }
        };
    if (!resource.mayBlock()) {
      // Two thread switches would cost more than the call itself.
      work.run();
      return;
    }
    String late =
        "no answer within " + Durations.format(DEADLINE) + "; the node's files do not respond";
    Runnable cancelDeadline =
        scheduler.after(DEADLINE, () -> result.completeExceptionally(new IOException(late)));
    inFlight.put(call, answered);
    var _ =
        answered.whenComplete((_, _) -> {
          cancelDeadline.run();
          inFlight.remove(call);
        });
    if (!submit(work)) {
      result.completeExceptionally(
          new IOException("earlier calls are still stuck on the node's files"));
    }
  }

  /**
   * The kubelet allows this call 30 s, holds up no other pod for it, and repeats it after a
   * failure.
   */
  void preStart(ResourceState resource, List<String> ids, StreamObserver<Empty> call) {
    StartCheck.Check check = resource.published().startCheck().check();
    startChecks.execute(() -> {
      try {
        check.allowStart(ids);
        Calls.reply(call, Empty.getDefaultInstance());
      } catch (IOException e) {
        call.onError(
            Status.FAILED_PRECONDITION
                .withDescription("holdfast: " + Text.cause(e))
                .asRuntimeException());
      }
    });
  }

  /** Prefers nothing if no worker is free, since an error would fail the pod. */
  void prefer(
      ResourceState resource,
      PreferredAllocationRequest request,
      StreamObserver<PreferredAllocationResponse> call) {
    if (!submit(() -> Calls.reply(call, resource.preferred(request)))) {
      Calls.reply(call, PreferredAllocationResponse.getDefaultInstance());
    }
  }

  /** Completes when the calls now in flight have been answered. The kubelet never retries one. */
  public CompletableFuture<Void> drained() {
    return CompletableFuture.allOf(inFlight.values().toArray(CompletableFuture<?>[]::new));
  }

  @Override
  public void close() {
    workers.shutdownNow();
    startChecks.shutdownNow();
  }

  /** Returns false if no worker is free. */
  private boolean submit(Runnable task) {
    try {
      workers.execute(task);
      return true;
    } catch (RejectedExecutionException e) {
      return false;
    }
  }

  private void fail(
      ResourceState resource, AllocateRequest request, StreamObserver<?> call, String why) {
    LOG.warn("{}: Allocate failed, and the pod with it: {}", resource.name(), why);
    call.onError(
        Status.FAILED_PRECONDITION.withDescription("holdfast: " + why).asRuntimeException());
    resource.noteFailed(ids(request));
    if (resource.setFailure(why).isEmpty()) {
      retryLater(resource, request);
    }
  }

  /**
   * Repeats a failed call without a pod, until it works or its devices have left the list. The
   * kubelet would try only with the next pod, and fail that too.
   */
  private void retryLater(ResourceState resource, AllocateRequest request) {
    scheduler.after(
        RETRY_INTERVAL,
        () -> {
          if (!submit(() -> retry(resource, request))) {
            retryLater(resource, request);
          }
        });
  }

  private void retry(ResourceState resource, AllocateRequest request) {
    try {
      if (ids(request).allMatch(resource.published().pool()::offers)) {
        var _ = answer(resource, request);
      }
      resource.setFailure("");
    } catch (IOException | RuntimeException e) {
      retryLater(resource, request);
    }
  }

  private static AllocateResponse answer(ResourceState resource, AllocateRequest request)
      throws IOException {
    AllocateResponse.Builder response = AllocateResponse.newBuilder();
    for (ContainerAllocateRequest container : request.getContainersList()) {
      ContainerAllocation answer = resource.allocate(container.getIdsList());
      for (NodeFile file : answer.files()) {
        file.write();
      }
      response.addContainers(AnswerCodec.encode(answer));
    }
    return response.build();
  }

  private static Stream<String> ids(AllocateRequest request) {
    return request.getContainersList().stream()
        .flatMap(container -> container.getIdsList().stream());
  }
}
