package dev.holdfast.testkit;

/** How often a test repeats a fault or a random sequence. */
public final class Repeats {
  private Repeats() {}

  /** {@code often} under scripts/soak --matrix, and otherwise {@code usual}. */
  public static int of(int usual, int often) {
    return System.getenv("LAB_MATRIX") == null ? usual : often;
  }
}
