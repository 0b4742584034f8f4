package dev.holdfast.plugin.syntax;

/** Bounds on config, so that a bad file is refused quickly and in little memory. */
public final class Limits {
  /** The size limit of a ConfigMap. It holds for one file, and for all of a node's together. */
  public static final int FILE_BYTES = 1 << 20;

  /** The TOML library builds its whole tree first, at several hundred bytes a character. */
  public static final int TOML_CHARACTERS = 64 << 10;

  public static final int FILES = 100;

  /** In a directory that has a file named after the node: the most nodes that a cluster has. */
  public static final int NODE_FILES = 5_000;

  public static final int DEPTH = 32;
  public static final int YAML_ALIASES = 100;

  /** Counted with aliases expanded. */
  public static final int VALUES = 50_000;

  public static final int POOLS = 128;

  /** In all of a node's files together, with aliases expanded. */
  public static final int NODE_VALUES = 100_000;

  /** In all of a node's pools together. While lists change, the heap holds the old and the new. */
  public static final int DEVICES = 300_000;

  /** Those of {@link #DEVICES} that are not just numbered, and so take an object each. */
  public static final int LISTED_DEVICES = 25_000;

  /** Behind a node's generic devices. The copies that {@code count} makes share theirs. */
  public static final int HOST_PATHS = 25_000;

  private Limits() {}
}
