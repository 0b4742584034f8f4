package dev.holdfast.plugin.model;

/** Bounds on config, so that a bad file is refused quickly and in little memory. */
public final class Limits {
  /** The size limit of a ConfigMap. */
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

  /** All of a node's files together, as stored. Storing takes several times that in memory. */
  public static final int NODE_BYTES = 2 << 20;

  /** In all of a node's files together, with aliases expanded. */
  public static final int NODE_VALUES = 100_000;

  /** In all of a node's pools together. While lists change, the heap holds the old and the new. */
  public static final int DEVICES = 825_000;

  /** A pool of this weight or less is not counted, so that large pools cannot crowd it out. */
  public static final int SMALL_POOL = 1_000;

  /** Unlike a numbered ID, a generic one is kept as an object. */
  public static final int GENERIC_DEVICE_WEIGHT = 8;

  /** What each host path of a generic device adds. */
  public static final int GENERIC_PATH_WEIGHT = 16;

  /**
   * A device counts once for each started run of this many characters in its resource's name, which
   * the kubelet's pod-resources reply repeats for every device.
   */
  public static final int NAME_CHARACTERS = 32;

  private Limits() {}
}
