package dev.holdfast.plugin.model;

import java.util.OptionalInt;

/** One ID that the kubelet can give to a container. */
public record Device(String id, boolean healthy, OptionalInt numaNode) {
  public Device unhealthy() {
    return new Device(id, false, numaNode);
  }
}
