package dev.holdfast.common.kubelet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import dev.holdfast.common.control.IdDigest;
import dev.holdfast.proto.podresources.AllocatableResources;
import dev.holdfast.proto.podresources.ContainerDevices;
import dev.holdfast.proto.podresources.PodResourcesListerGrpc;
import dev.holdfast.proto.podresources.Query;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * A GetAllocatableResources reply, counted as it is read: it can have megabytes, and comes every
 * few seconds.
 */
public record AllocatableReply(Map<String, HealthyIds> healthyIds, int bytes) {
  private interface Parser<T> {
    T parse(InputStream stream) throws IOException;
  }

  private static final MethodDescriptor<Query, AllocatableReply> PARSED =
      method(AllocatableReply::read);
  // gRPC has the whole message before it asks for it to be parsed.
  private static final MethodDescriptor<Query, Integer> SIZE = method(InputStream::available);

  /** Blocks, and throws {@link StatusRuntimeException} if there is no answer. */
  public static AllocatableReply ask(ManagedChannel kubelet, Duration deadline) {
    return call(kubelet, PARSED, deadline);
  }

  /** The same, but it returns only the reply's {@link #bytes}, and parses nothing. */
  public static int askForSize(ManagedChannel kubelet, Duration deadline) {
    return call(kubelet, SIZE, deadline);
  }

  private static <T> T call(
      ManagedChannel kubelet, MethodDescriptor<Query, T> method, Duration deadline) {
    return ClientCalls.blockingUnaryCall(
        kubelet,
        method,
        CallOptions.DEFAULT.withDeadlineAfter(deadline),
        Query.getDefaultInstance());
  }

  private static <T> MethodDescriptor<Query, T> method(Parser<T> parser) {
    MethodDescriptor<Query, AllocatableResources> generated =
        PodResourcesListerGrpc.getGetAllocatableResourcesMethod();
    return generated.toBuilder(
            generated.getRequestMarshaller(),
            new MethodDescriptor.Marshaller<T>() {
              @Override
              public InputStream stream(T reply) {
                throw new UnsupportedOperationException("only the kubelet sends this");
              }

              @Override
              public T parse(InputStream stream) {
                try {
                  return parser.parse(stream);
                } catch (IOException e) {
                  throw Status.INTERNAL.withCause(e).asRuntimeException();
                }
              }
            })
        .build();
  }

  public static AllocatableReply read(InputStream stream) throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(stream);
    Reader reader = new Reader();
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      if (WireFormat.getTagFieldNumber(tag) == AllocatableResources.DEVICES_FIELD_NUMBER) {
        int outer = in.pushLimit(in.readRawVarint32());
        reader.readEntry(in);
        in.popLimit(outer);
      } else {
        in.skipField(tag);
      }
    }
    Map<String, HealthyIds> byResource = new TreeMap<>();
    reader.resources.forEach((name, hashes) -> byResource.put(name, hashes.healthyIds()));
    return new AllocatableReply(byResource, in.getTotalBytesRead());
  }

  /** A growing list of ID hashes, without boxing. */
  private static final class Hashes {
    long[] values = new long[8];
    int size;

    void add(long hash) {
      if (size == values.length) {
        values = Arrays.copyOf(values, size * 2);
      }
      values[size++] = hash;
    }

    /** A device on two NUMA nodes is listed twice. */
    HealthyIds healthyIds() {
      Arrays.sort(values, 0, size);
      int count = 0;
      long digest = 0;
      for (int i = 0; i < size; i++) {
        if (i == 0 || values[i] != values[i - 1]) {
          count++;
          digest += values[i];
        }
      }
      return new HealthyIds(count, digest);
    }
  }

  /** Reads the entries without making an object for each device. */
  private static final class Reader {
    final Map<String, Hashes> resources = new HashMap<>();
    private final Hashes entryIds = new Hashes();
    private byte[] scratch = new byte[320];
    private byte[] name = new byte[0];
    private Hashes current = new Hashes();

    void readEntry(CodedInputStream in) throws IOException {
      entryIds.size = 0;
      for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
        switch (WireFormat.getTagFieldNumber(tag)) {
          case ContainerDevices.RESOURCE_NAME_FIELD_NUMBER -> selectResource(readString(in));
          case ContainerDevices.DEVICE_IDS_FIELD_NUMBER -> {
            int length = readString(in);
            entryIds.add(IdDigest.of(scratch, length));
          }
          default -> in.skipField(tag);
        }
      }
      for (int i = 0; i < entryIds.size; i++) {
        current.add(entryIds.values[i]);
      }
    }

    /** Entries come grouped by resource, so the name is rarely new. */
    private void selectResource(int length) {
      if (!Arrays.equals(scratch, 0, length, name, 0, name.length)) {
        name = Arrays.copyOf(scratch, length);
        current = resources.computeIfAbsent(new String(name, UTF_8), _ -> new Hashes());
      }
    }

    /** Reads a string into {@code scratch}, and returns its length. */
    private int readString(CodedInputStream in) throws IOException {
      int length = in.readRawVarint32();
      if (length < 0 || length > in.getBytesUntilLimit()) {
        throw new IOException("a string runs past its message");
      }
      if (length > scratch.length) {
        scratch = in.readRawBytes(length);
        return length;
      }
      for (int i = 0; i < length; i++) {
        scratch[i] = in.readRawByte();
      }
      return length;
    }
  }
}
