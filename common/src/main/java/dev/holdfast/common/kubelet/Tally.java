package dev.holdfast.common.kubelet;

/** The distinct healthy IDs of one resource: how many, and their {@link IdDigest}. */
public record Tally(int count, long digest) {
  public static final Tally NONE = new Tally(0, 0);
}
