package dev.holdfast.plugin.core.model;

import java.util.List;
import java.util.Optional;

/**
 * What a scan has found in the kubelet's checkpoint.
 *
 * @param unreadable why the checkpoint cannot be read
 * @param heldTwice for each pair of pods that have the same exclusive hardware, who and what
 * @param wantsRewrite whether something waits for the kubelet to write its checkpoint again
 * @param wantsEachWrite whether the next write may change what is on offer, and so calls for a scan
 */
public record OwnershipReport(
    Optional<String> unreadable,
    List<String> heldTwice,
    boolean wantsRewrite,
    boolean wantsEachWrite) {
  public static final OwnershipReport NONE =
      new OwnershipReport(Optional.empty(), List.of(), false, false);
}
