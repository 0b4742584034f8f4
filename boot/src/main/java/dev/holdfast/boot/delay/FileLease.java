package dev.holdfast.boot.delay;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.process.Signals;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/**
 * A Linux write lease, which blocks whoever opens the file until it is closed. It changes nothing
 * on disk. The kernel ends it with this process, or after fs.lease-break-time, which is 45 s.
 */
final class FileLease {
  private static final int O_RDONLY = 0;
  private static final int F_SETLEASE = 1024;
  private static final int F_WRLCK = 1;

  private static final MethodHandle OPEN = function("open", 2, ADDRESS, JAVA_INT);
  private static final MethodHandle FCNTL = function("fcntl", 2, JAVA_INT, JAVA_INT, JAVA_INT);
  private static final MethodHandle CLOSE = function("close", 1, JAVA_INT);

  private final int descriptor;

  /** {@code onOpen} runs when the first opener is blocked. A process can have only one lease. */
  FileLease(Path file, Runnable onOpen) throws IOException {
    Signals.on("IO", onOpen);
    try (Arena arena = Arena.ofConfined()) {
      descriptor = call(OPEN, arena.allocateFrom(file.toString()), O_RDONLY);
    }
    if (descriptor < 0) {
      throw new IOException("cannot open " + file);
    }
    if (call(FCNTL, descriptor, F_SETLEASE, F_WRLCK) < 0) {
      close();
      throw new IOException(
          "another process has " + file + " open, or its file system grants no lease");
    }
  }

  /** Call this only once. */
  void close() {
    call(CLOSE, descriptor);
  }

  @CanIgnoreReturnValue
  private static int call(MethodHandle function, Object... arguments) {
    try {
      return (int) function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new LinkageError("cannot call the C library", e);
    }
  }

  /** The parameters after the first {@code fixed} are variadic. */
  private static MethodHandle function(String name, int fixed, MemoryLayout... parameters) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name),
        FunctionDescriptor.of(JAVA_INT, parameters),
        Linker.Option.firstVariadicArg(fixed));
  }
}
