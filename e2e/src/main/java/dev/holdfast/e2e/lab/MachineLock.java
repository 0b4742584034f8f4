package dev.holdfast.e2e.lab;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.holdfast.testkit.Samples;
import dev.holdfast.testkit.Unchecked;
import java.nio.channels.FileChannel;

/** Lets a test wait until the JVMs that run the other lab nodes have no test running. */
public final class MachineLock implements AutoCloseable {
  private FileChannel file = lock(/* shared= */ true);

  /** Returns once every other holder has closed its lock, and keeps new ones waiting. */
  public void awaitExclusive() {
    close();
    file = lock(/* shared= */ false);
  }

  @Override
  public void close() {
    Unchecked.run(file::close);
  }

  private static FileChannel lock(boolean shared) {
    return Unchecked.get(() -> {
      FileChannel channel =
          FileChannel.open(Samples.root().resolve("e2e/target/machine.lock"), CREATE, READ, WRITE);
      return channel.lock(0, Long.MAX_VALUE, shared).channel();
    });
  }
}
