package dev.holdfast.common.control;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * Hashes device IDs so that the plugin's list and the kubelet's can be compared without sending
 * either. A set's digest is the sum of its members' hashes. This is part of the control protocol.
 */
public final class IdDigest {
  private IdDigest() {}

  public static long of(String id) {
    byte[] bytes = id.getBytes(UTF_8);
    return of(bytes, bytes.length);
  }

  public static long of(byte[] id, int length) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < length; i++) {
      hash = (hash ^ (id[i] & 0xff)) * 0x100000001b3L;
    }
    // FNV-1a alone is nearly linear in the last byte, so sums of numbered IDs would collide.
    hash = (hash ^ (hash >>> 32)) * 0x9e3779b97f4a7c15L;
    return hash ^ (hash >>> 29);
  }
}
