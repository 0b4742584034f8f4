package dev.holdfast.common.rpc;

import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.function.Consumer;

/** Shorthands for gRPC's stream observers. */
public final class Calls {
  private Calls() {}

  /** Answers a unary call, unless its caller has gone. */
  public static <T> void reply(StreamObserver<T> call, T reply) {
    if (!(call instanceof ServerCallStreamObserver<T> server && server.isCancelled())) {
      call.onNext(reply);
      call.onCompleted();
    }
  }

  /** {@code ended} gets the call's final status, OK included. */
  public static <T> StreamObserver<T> observe(Consumer<T> received, Consumer<Status> ended) {
    return new StreamObserver<>() {
      @Override
      public void onNext(T value) {
        received.accept(value);
      }

      @Override
      public void onError(Throwable failure) {
        ended.accept(Status.fromThrowable(failure));
      }

      @Override
      public void onCompleted() {
        ended.accept(Status.OK);
      }
    };
  }
}
