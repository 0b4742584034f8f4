package dev.holdfast.plugin.core;

import dev.holdfast.common.node.NodePaths;
import dev.holdfast.common.process.Environment;
import java.nio.file.Path;

/**
 * What every plugin on the core reads from its environment.
 *
 * @param handover whether a new pod takes over before the old one has gone
 * @param podUid empty if the manifest does not set it
 */
public record Settings(NodePaths paths, Path podResourcesSocket, boolean handover, String podUid) {
  public static Settings from(Environment environment, NodePaths paths) {
    return new Settings(
        paths,
        environment.path("HOLDFAST_POD_RESOURCES_SOCKET", NodePaths.POD_RESOURCES_SOCKET),
        environment.flag("HOLDFAST_HANDOVER", true),
        environment.text("HOLDFAST_POD_UID").orElse(""));
  }
}
