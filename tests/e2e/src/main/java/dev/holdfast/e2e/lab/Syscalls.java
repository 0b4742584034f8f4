package dev.holdfast.e2e.lab;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.files.Directories;
import dev.holdfast.testkit.Unchecked;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Faults for which Java has no API: cutting another process's connections, and default ACLs. */
final class Syscalls {
  // The same numbers on every architecture.
  private static final long PIDFD_OPEN = 434;
  private static final long PIDFD_GETFD = 438;
  private static final long SHUT_RDWR = 2;
  private static final int ADDRESS_BYTES = 112;
  private static final String DEFAULT_ACL = "system.posix_acl_default";

  /** Version 2 of the kernel's format, with no permission for the owner, the group or others. */
  private static final byte[] NO_ACCESS =
      HexFormat.of()
          .parseHex("02000000" + "01000000ffffffff" + "04000000ffffffff" + "20000000ffffffff");

  private static final MethodHandle SYSCALL = function("syscall", 4);
  private static final MethodHandle GETSOCKNAME = function("getsockname", 3);
  private static final MethodHandle GETPEERNAME = function("getpeername", 3);
  private static final MethodHandle SHUTDOWN = function("shutdown", 2);
  private static final MethodHandle CLOSE = function("close", 1);
  private static final MethodHandle SETXATTR = function("setxattr", 5);
  private static final MethodHandle REMOVEXATTR = function("removexattr", 2);

  private Syscalls() {}

  /**
   * Shuts down the connections that the process accepted on sockets in the kubelet's directories,
   * and gives the time.
   */
  static Instant cutStreams(ProcessHandle process) {
    long pidfd = call(SYSCALL, PIDFD_OPEN, process.pid(), 0L, 0L);
    List<Long> copies = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      for (String fd :
          Unchecked.get(() -> Directories.names(Path.of("/proc/" + process.pid() + "/fd")))) {
        copies.add(call(SYSCALL, PIDFD_GETFD, pidfd, Long.parseLong(fd), 0L));
      }
      List<Long> streams =
          copies.stream()
              .filter(copy ->
                  name(GETSOCKNAME, copy, arena)
                          .filter(path ->
                              path.contains("/device-plugins/")
                                  || path.contains("/plugins_registry/"))
                          .isPresent()
                      && name(GETPEERNAME, copy, arena).isPresent())
              .toList();
      if (streams.isEmpty()) {
        throw new IllegalStateException(
            "process " + process.pid() + " has no connection from the kubelet");
      }
      Instant now = Instant.now();
      streams.forEach(stream -> call(SHUTDOWN, stream, SHUT_RDWR));
      return now;
    } finally {
      copies.forEach(copy -> call(CLOSE, copy));
      call(CLOSE, pidfd);
    }
  }

  /** Gives the directory a default ACL, with which each file that is made in it has mode 000. */
  static void denyAccessToNewFiles(Path directory) {
    try (Arena arena = Arena.ofConfined()) {
      long path = arena.allocateFrom(directory.toString()).address();
      long name = arena.allocateFrom(DEFAULT_ACL).address();
      long value = arena.allocateFrom(ValueLayout.JAVA_BYTE, NO_ACCESS).address();
      if (call(SETXATTR, path, name, value, (long) NO_ACCESS.length, 0L) != 0) {
        throw new IllegalStateException("cannot set an ACL on " + directory);
      }
    }
  }

  static void allowAccessToNewFiles(Path directory) {
    try (Arena arena = Arena.ofConfined()) {
      long path = arena.allocateFrom(directory.toString()).address();
      if (call(REMOVEXATTR, path, arena.allocateFrom(DEFAULT_ACL).address()) != 0) {
        throw new IllegalStateException("cannot remove the ACL of " + directory);
      }
    }
  }

  private static Optional<String> name(MethodHandle function, long fd, Arena arena) {
    MemorySegment address = arena.allocate(ADDRESS_BYTES);
    MemorySegment length = arena.allocateFrom(ValueLayout.JAVA_INT, ADDRESS_BYTES - 1);
    return call(function, fd, address.address(), length.address()) == 0
        ? Optional.of(address.getString(2))
        : Optional.empty();
  }

  @CanIgnoreReturnValue
  private static long call(MethodHandle function, Object... arguments) {
    try {
      return (int) function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private static MethodHandle function(String name, int arguments) {
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(
        linker.defaultLookup().findOrThrow(name),
        FunctionDescriptor.of(
            ValueLayout.JAVA_INT,
            Collections.nCopies(arguments, ValueLayout.JAVA_LONG).toArray(MemoryLayout[]::new)));
  }
}
