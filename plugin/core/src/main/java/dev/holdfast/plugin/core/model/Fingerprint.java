package dev.holdfast.plugin.core.model;

import dev.holdfast.common.control.IdDigest;
import java.util.HexFormat;

/** A short hash of a piece of config. It is stored on nodes, so it must not change. */
public final class Fingerprint {
  private Fingerprint() {}

  public static String of(String text) {
    return HexFormat.of().toHexDigits(IdDigest.of(text));
  }
}
