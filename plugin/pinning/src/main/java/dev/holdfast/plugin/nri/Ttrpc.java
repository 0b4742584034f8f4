package dev.holdfast.plugin.nri;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.MessageLite;
import com.google.protobuf.WireFormat;
import dev.holdfast.proto.nri.TtrpcRequest;
import dev.holdfast.proto.nri.TtrpcResponse;
import dev.holdfast.proto.nri.TtrpcStatus;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Reads and writes ttrpc messages. A request is parsed as it arrives, and never held whole. */
final class Ttrpc {
  static final int FAILED_PRECONDITION = 9;
  static final int UNIMPLEMENTED = 12;

  // ttrpc's own limit is 4 MiB, but older runtimes send all their containers in one message.
  private static final int MAX_MESSAGE = 64 << 20;
  private static final int MAX_METHOD = 100;
  private static final int HEADER = 10;
  private static final byte REQUEST = 1;
  private static final byte RESPONSE = 2;

  /** Answers one call. It need not read the payload to its end. */
  interface Server {
    TtrpcResponse answer(String method, CodedInputStream payload) throws IOException;
  }

  private final Multiplexer channels;
  private final CodedInputStream in;

  Ttrpc(Multiplexer channels) {
    this.channels = channels;
    this.in = CodedInputStream.newInstance(channels);
  }

  static TtrpcResponse reply(MessageLite payload) {
    return TtrpcResponse.newBuilder()
        .setStatus(TtrpcStatus.getDefaultInstance())
        .setPayload(payload.toByteString())
        .build();
  }

  static TtrpcResponse failure(int code, String message) {
    return TtrpcResponse.newBuilder()
        .setStatus(TtrpcStatus.newBuilder().setCode(code).setMessage(message))
        .build();
  }

  static boolean isDelimited(int tag, int field) {
    return WireFormat.getTagFieldNumber(tag) == field
        && WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
  }

  /** Sends the connection's only call to the runtime. */
  void call(TtrpcRequest request) throws IOException {
    write(Multiplexer.OUTGOING, 1, REQUEST, request);
  }

  /** Waits for the runtime's next message, and answers it. */
  void serveNext(Server server) throws IOException {
    in.resetSizeCounter();
    ByteBuffer header = ByteBuffer.wrap(in.readRawBytes(HEADER));
    int length = header.getInt();
    int stream = header.getInt();
    if (length < 0 || length > MAX_MESSAGE) {
      throw new IOException("found a message of " + Integer.toUnsignedString(length) + " bytes");
    }
    int outer = in.pushLimit(length);
    Optional<TtrpcResponse> response =
        header.get() == REQUEST ? Optional.of(answer(server)) : Optional.empty();
    skipToLimit(outer);
    if (response.isPresent()) {
      write(Multiplexer.INCOMING, stream, RESPONSE, response.get());
    }
  }

  /** The runtime writes the method before the payload, and leaves an empty payload out. */
  private TtrpcResponse answer(Server server) throws IOException {
    String method = "";
    for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
      if (isDelimited(tag, TtrpcRequest.METHOD_FIELD_NUMBER)) {
        int length = in.readRawVarint32();
        if (length > MAX_METHOD) {
          throw new IOException("found a method's name of " + length + " bytes");
        }
        method = new String(in.readRawBytes(length), UTF_8);
      } else if (isDelimited(tag, TtrpcRequest.PAYLOAD_FIELD_NUMBER)) {
        int outer = in.pushLimit(in.readRawVarint32());
        TtrpcResponse response = server.answer(method, in);
        skipToLimit(outer);
        return response;
      } else {
        in.skipField(tag);
      }
    }
    return server.answer(method, in);
  }

  private void skipToLimit(int outer) throws IOException {
    in.skipRawBytes(in.getBytesUntilLimit());
    in.popLimit(outer);
  }

  private void write(int channel, int stream, byte type, MessageLite message) throws IOException {
    byte[] body = message.toByteArray();
    channels.write(
        channel,
        ByteBuffer.allocate(HEADER + body.length)
            .putInt(body.length)
            .putInt(stream)
            .put(type)
            .put((byte) 0)
            .put(body)
            .array());
  }
}
