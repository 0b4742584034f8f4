package dev.holdfast.plugin.model;

import dev.holdfast.common.names.ResourceName;
import java.util.List;

/**
 * The state of one config file.
 *
 * @param fingerprint covers the pools that the file serves on this node
 * @param lastGood whether the file has errors, and an earlier version is served in its place
 */
public record FileReport(
    String name,
    String fingerprint,
    List<Problem> problems,
    boolean lastGood,
    List<ResourceName> resources) {
  public FileReport {
    problems = List.copyOf(problems);
    resources = List.copyOf(resources);
  }
}
