package dev.holdfast.plugin.nri;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;

/**
 * NRI's two byte streams on one socket. Each frame has a channel and a length. Reading returns the
 * runtime's calls.
 */
final class Multiplexer extends InputStream {
  /** The runtime calls the plugin. */
  static final int INCOMING = 1;

  /** The plugin calls the runtime. */
  static final int OUTGOING = 2;

  // The runtime closes the connection on a frame that is larger than its read buffer.
  private static final int MAX_FRAME = 4096;

  private final DataInputStream in;
  private final OutputStream out;
  private long leftInFrame;

  Multiplexer(InputStream in, OutputStream out) {
    this.in = new DataInputStream(new BufferedInputStream(in));
    this.out = out;
  }

  void write(int channel, byte[] data) throws IOException {
    for (int start = 0; start < data.length; start += MAX_FRAME) {
      int length = Math.min(MAX_FRAME, data.length - start);
      out.write(
          ByteBuffer.allocate(8 + length)
              .putInt(channel)
              .putInt(length)
              .put(data, start, length)
              .array());
    }
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    while (leftInFrame == 0) {
      int channel = in.readInt();
      long size = Integer.toUnsignedLong(in.readInt());
      if (channel == INCOMING) {
        leftInFrame = size;
      } else if (channel == OUTGOING) {
        // The registration's reply tells nothing: a refusal also closes the connection.
        in.skipNBytes(size);
      } else {
        throw new IOException("found a frame for channel " + channel + ", which NRI does not have");
      }
    }
    int read = in.read(buffer, offset, (int) Math.min(length, leftInFrame));
    leftInFrame -= Math.max(0, read);
    return read;
  }
}
