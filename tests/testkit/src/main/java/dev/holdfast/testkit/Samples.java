package dev.holdfast.testkit;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Sample data that several modules' tests read. */
public final class Samples {
  private Samples() {}

  /** The checkout. */
  public static Path root() {
    return Path.of(
        requireNonNull(System.getProperty("holdfast.root"), "set -Dholdfast.root to the checkout"));
  }

  /** A file under tests/testkit/data. */
  public static Path path(String name) {
    return root().resolve("tests/testkit/data").resolve(name);
  }

  public static String text(String name) {
    return Unchecked.get(() -> Files.readString(path(name)));
  }

  /**
   * A directory of other projects' files, which are not kept in this repository. It may be absent.
   */
  public static Path external(String name) {
    return Path.of(
        Objects.requireNonNullElse(
            System.getenv("HOLDFAST_TEST_DATA"), root().resolveSibling("shared/data").toString()),
        name);
  }
}
