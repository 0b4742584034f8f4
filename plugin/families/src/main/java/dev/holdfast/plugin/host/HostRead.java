package dev.holdfast.plugin.host;

import java.io.IOException;
import java.util.function.Function;

/**
 * One kind of read from the host. Keep it in a constant: the host caches its result for each input.
 *
 * @param subject says what is being read, for messages
 */
public record HostRead<I, T>(Changes changes, Function<I, String> subject, Reader<I, T> reader) {
  /** When the result can change, which decides how often it is read. */
  public enum Changes {
    /**
     * It does not change while the device is there, so it is read once for as long as each scan
     * uses it.
     */
    NEVER,
    /** Only when the kernel sends a uevent. */
    WITH_UEVENT,
    /** Without notice, so it is read every 2 s. */
    ANY_TIME
  }

  /** May block; it runs on a worker. */
  public interface Reader<I, T> {
    T read(HostFiles files, I input) throws IOException;
  }

  public static <I, T> HostRead<I, T> constant(Function<I, String> subject, Reader<I, T> reader) {
    return new HostRead<>(Changes.NEVER, subject, reader);
  }

  public static <I, T> HostRead<I, T> announced(Function<I, String> subject, Reader<I, T> reader) {
    return new HostRead<>(Changes.WITH_UEVENT, subject, reader);
  }

  public static <I, T> HostRead<I, T> polled(Function<I, String> subject, Reader<I, T> reader) {
    return new HostRead<>(Changes.ANY_TIME, subject, reader);
  }
}
