package dev.holdfast.testkit;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.CodedOutputStream;
import dev.holdfast.common.rpc.Calls;
import dev.holdfast.common.rpc.UnixRpc;
import dev.holdfast.common.text.Json;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The node's side of a DRA driver. It prepares every claim, prints its UID, and publishes nothing.
 */
public final class FakeDraDriver implements AutoCloseable {
  private static final String SERVICE = "k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin";
  private static final MethodDescriptor.Marshaller<byte[]> BYTES =
      new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] message) {
          return new ByteArrayInputStream(message);
        }

        @Override
        public byte[] parse(InputStream message) {
          return Unchecked.get(message::readAllBytes);
        }
      };

  private final UnixRpc rpc = new UnixRpc();
  private final Server server;

  public FakeDraDriver(Path registry, String name) {
    ServerServiceDefinition.Builder claims = ServerServiceDefinition.builder(SERVICE);
    for (String method : List.of("NodePrepareResources", "NodeUnprepareResources")) {
      claims.addMethod(
          MethodDescriptor.newBuilder(BYTES, BYTES)
              .setType(MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(SERVICE + "/" + method)
              .build(),
          ServerCalls.asyncUnaryCall(
              (request, call) -> Calls.reply(call, Unchecked.get(() -> answer(method, request)))));
    }
    Path socket = registry.resolve(name + "-reg.sock");
    server =
        Unchecked.get(() -> {
          Files.deleteIfExists(socket);
          return rpc.serve(
              socket,
              new RegistryService("DRAPlugin", name, "v1.DRAPlugin").bindService(),
              claims.build());
        });
  }

  /** One slice of a pool that has {@code slices} of them, as the API server takes it. */
  public static Json.Builder slice(
      String name, String driver, int generation, int slices, int devices) {
    Json.Builder pool =
        Json.object()
            .with("name", "pool")
            .with("generation", generation)
            .with("resourceSliceCount", slices);
    return Json.object()
        .with("apiVersion", "resource.k8s.io/v1")
        .with("kind", "ResourceSlice")
        .with("metadata", Json.object().with("name", name))
        .with(
            "spec",
            Json.object()
                .with("driver", driver)
                .with("nodeName", FakeApiServer.NODE)
                .with("pool", pool)
                .with(
                    "devices",
                    IntStream.range(0, devices)
                        .mapToObj(i -> Json.object().with("name", name + "-" + i))
                        .toList()));
  }

  /**
   * A class of all of a driver's devices. An empty {@code resource} serves no extended resource.
   */
  public static Json.Builder deviceClass(String driver, String resource) {
    Object cel = Json.object().with("expression", "device.driver == '" + driver + "'");
    Json.Builder spec = Json.object().with("selectors", List.of(Json.object().with("cel", cel)));
    return Json.object()
        .with("apiVersion", "resource.k8s.io/v1")
        .with("kind", "DeviceClass")
        .with("metadata", Json.object().with("name", driver))
        .with("spec", resource.isEmpty() ? spec : spec.with("extendedResourceName", resource));
  }

  @Override
  public void close() {
    Unchecked.run(() -> server.shutdownNow().awaitTermination());
    rpc.close();
  }

  /** The request has claims {namespace, uid, name}; the reply maps each UID to an empty result. */
  private static byte[] answer(String method, byte[] request) throws IOException {
    ByteArrayOutputStream reply = new ByteArrayOutputStream();
    CodedOutputStream out = CodedOutputStream.newInstance(reply);
    CodedInputStream claims = CodedInputStream.newInstance(request);
    while (claims.readTag() != 0) {
      CodedInputStream claim = claims.readBytes().newCodedInput();
      claim.skipField(claim.readTag());
      var _ = claim.readTag();
      String uid = claim.readString();
      System.out.println(method + " " + uid);
      out.writeTag(1, 2);
      out.writeUInt32NoTag(
          CodedOutputStream.computeStringSize(1, uid)
              + CodedOutputStream.computeBytesSize(2, ByteString.EMPTY));
      out.writeString(1, uid);
      out.writeBytes(2, ByteString.EMPTY);
    }
    out.flush();
    return reply.toByteArray();
  }
}
