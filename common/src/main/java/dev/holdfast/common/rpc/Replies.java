package dev.holdfast.common.rpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;

/** Ends unary calls. */
public final class Replies {
  private Replies() {}

  /** Does nothing if the caller has gone. */
  public static <T> void send(StreamObserver<T> call, T reply) {
    if (!(call instanceof ServerCallStreamObserver<T> server && server.isCancelled())) {
      call.onNext(reply);
      call.onCompleted();
    }
  }
}
