package dev.holdfast.common.kubelet;

/** The distinct healthy IDs of one resource: how many, and their {@link IdDigest}. */
public record HealthyIds(int count, long digest) {
  public static final HealthyIds NONE = new HealthyIds(0, 0);
}
