package dev.holdfast.boot.placeholder;

import dev.holdfast.common.vendor.PluginSocket;
import java.util.Optional;

/**
 * What the node's files and sockets show of one resource.
 *
 * @param kubeletHasPods whether the kubelet has had pods from the API server in this boot
 * @param plugin the one socket on which another vendor's plugin answers, while the kubelet listens
 * @param otherList whether the kubelet has stored a list that is neither ours nor empty
 * @param anyPluginListens whether any other vendor's plugin runs
 */
public record Seen(
    boolean kubeletHasPods,
    Optional<PluginSocket> plugin,
    boolean otherList,
    boolean anyPluginListens,
    boolean leftTheConfig) {
  static final Seen NOTHING = new Seen(false, Optional.empty(), false, false, false);
}
