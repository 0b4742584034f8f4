package dev.holdfast.watchdog.hardware;

import dev.holdfast.common.control.IdDigest;
import dev.holdfast.common.kubelet.HealthyIds;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The healthy IDs of other vendors' resources. Each poll gives only their digest, so they are read
 * from the kubelet's checkpoint when that changes.
 */
public final class VendorIds {
  /** More IDs than this stand for shares, such as megabytes of GPU memory, and name no hardware. */
  static final int MAX_IDS = 4096;

  /** Reads one resource's healthy IDs. */
  public interface Source {
    Set<String> read(String resource) throws IOException;
  }

  private record Read(HealthyIds summary, Set<String> ids) {}

  private final Source source;
  private final Map<String, Read> latest = new HashMap<>();

  VendorIds(Source source) {
    this.source = source;
  }

  /** Empty unless they are the ones that the kubelet lists now. */
  Optional<Set<String>> of(String resource, HealthyIds listed) {
    if (listed.count() == 0) {
      return Optional.of(Set.of());
    }
    Read known = latest.get(resource);
    if (listed.count() <= MAX_IDS && (known == null || !known.summary().equals(listed))) {
      try {
        Set<String> ids = source.read(resource);
        known =
            new Read(new HealthyIds(ids.size(), ids.stream().mapToLong(IdDigest::of).sum()), ids);
        latest.put(resource, known);
      } catch (IOException e) {
        return Optional.empty();
      }
    }
    return Optional.ofNullable(known).filter(read -> read.summary().equals(listed)).map(Read::ids);
  }
}
