package dev.holdfast.plugin.cdi;

import dev.holdfast.common.names.IdDigest;
import java.util.HexFormat;

/** The names of our files in the CDI folder, which other products share. */
public final class SpecFiles {
  private static final String PREFIX = "holdfast-";
  private static final String SUFFIX = ".json";
  private static final int MAX_READABLE = 160;

  private SpecFiles() {}

  public static boolean isOurs(String fileName) {
    return fileName.startsWith(PREFIX) && fileName.endsWith(SUFFIX);
  }

  /** The digest keeps names apart that read alike, or are cut to fit a file name. */
  static String name(String subject) {
    String readable = subject.substring(0, Math.min(subject.length(), MAX_READABLE));
    return PREFIX + readable.replace('/', '-') + "-" + digest(subject) + SUFFIX;
  }

  static String digest(String text) {
    return HexFormat.of().toHexDigits(IdDigest.of(text));
  }
}
