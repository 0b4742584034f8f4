package dev.holdfast.plugin.core.ownership;

import java.util.List;
import java.util.Optional;

/**
 * The kubelet's checkpoint as of one read.
 *
 * @param held from the last good read, if this one has failed
 * @param ownsNode false while the pod before this one runs
 */
record Records(List<Held> held, Optional<String> failure, boolean ownsNode) {}
