package dev.holdfast.plugin.family;

import dev.holdfast.plugin.core.model.Fingerprint;

/** The names of our files in the CDI directory, which other products share. */
public final class CdiSpecNames {
  private static final String PREFIX = "holdfast-";
  private static final String SUFFIX = ".json";
  private static final int MAX_READABLE = 160;

  private CdiSpecNames() {}

  public static boolean isOurs(String fileName) {
    return fileName.startsWith(PREFIX) && fileName.endsWith(SUFFIX);
  }

  /** The hash keeps apart subjects that read alike, or that are cut to fit a file name. */
  public static String name(String subject) {
    String readable = subject.substring(0, Math.min(subject.length(), MAX_READABLE));
    return PREFIX + readable.replace('/', '-') + "-" + Fingerprint.of(subject) + SUFFIX;
  }
}
