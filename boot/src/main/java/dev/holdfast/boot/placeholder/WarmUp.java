package dev.holdfast.boot.placeholder;

import dev.holdfast.common.node.SocketNames;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.SocketState;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.vendor.SocketLinks;
import dev.holdfast.proto.deviceplugin.Empty;
import dev.holdfast.proto.deviceplugin.RegisterRequest;
import dev.holdfast.proto.deviceplugin.RegistrationGrpc;
import io.grpc.Server;
import io.grpc.stub.StreamObserver;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Registers with a socket of our own, before the kubelet starts. The kubelet admits its pods within
 * a second of making its socket, and a cold JVM would list too late.
 */
final class WarmUp extends RegistrationGrpc.RegistrationImplBase {
  private WarmUp() {}

  static void run(UnixRpc rpc, Path directory, Endpoint endpoint) throws IOException {
    Path socket = directory.resolve(SocketNames.KUBELET);
    Server registration = rpc.serve(socket, new WarmUp().bindService());
    try {
      SocketLinks links = new SocketLinks(rpc, directory);
      var _ = SocketState.of(socket);
      links.register("warm/up", "", links.options(endpoint.socket), "the warm-up");
    } finally {
      registration.shutdownNow();
      Files.deleteIfExists(socket);
    }
  }

  @Override
  public void register(RegisterRequest request, StreamObserver<Empty> call) {
    Calls.reply(call, Empty.getDefaultInstance());
  }
}
