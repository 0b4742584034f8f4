package dev.holdfast.common.kubelet;

import dev.holdfast.common.control.IdDigest;
import java.util.Map;

/** The distinct healthy IDs of one resource: how many, and their {@link IdDigest}. */
public record HealthyIds(int count, long digest) {
  public static final HealthyIds NONE = new HealthyIds(0, 0);

  /** Picks a resource from the kubelet's reply, which leaves out those with no healthy device. */
  public static HealthyIds of(String resource, Map<String, HealthyIds> listed) {
    return listed.getOrDefault(resource, NONE);
  }

  public HealthyIds with(String id) {
    return new HealthyIds(count + 1, digest + IdDigest.of(id));
  }
}
