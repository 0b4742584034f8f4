package dev.holdfast.plugin.config;

/** Bounds on config, so that a bad file is refused quickly and in little memory. */
public final class Limits {
  /** A ConfigMap holds no more. */
  public static final int FILE_BYTES = 1 << 20;

  /** The TOML library builds its whole tree first, at several hundred bytes a character. */
  public static final int TOML_CHARACTERS = 64 << 10;

  public static final int FILES = 100;
  public static final int DEPTH = 32;
  public static final int YAML_ALIASES = 100;

  /** Counted with aliases expanded. */
  public static final int VALUES = 50_000;

  public static final int POOLS = 128;

  private Limits() {}
}
