package dev.holdfast.plugin.model;

import dev.holdfast.common.names.ResourceName;
import java.util.List;

/** How one config file stands. {@code fingerprint} covers the pools that it serves on this node. */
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
