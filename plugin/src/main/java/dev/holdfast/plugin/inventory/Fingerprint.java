package dev.holdfast.plugin.inventory;

import dev.holdfast.common.names.IdDigest;
import java.util.HexFormat;

/** A short, stable name for a piece of config. It is stored on nodes, so it must not change. */
final class Fingerprint {
  private Fingerprint() {}

  static String of(String text) {
    return HexFormat.of().toHexDigits(IdDigest.of(text));
  }
}
