package dev.holdfast.plugin.nri;

import java.util.Map;
import java.util.Set;

/**
 * What is kept of a container that has not stopped.
 *
 * @param annotations those that the {@link Filter} asks for
 * @param variables the names of those that it asks for; a value may be a secret, and is not kept
 */
public record RuntimeContainer(
    String id,
    String name,
    Pod pod,
    boolean started,
    Map<String, String> annotations,
    Set<String> variables,
    CpuSettings cpu) {
  /**
   * {@code name} is namespace/name. It is {@code annotated} if the filter matches a key of its own.
   */
  public record Pod(String name, String uid, boolean annotated) {}

  /** The annotations and variables that are worth keeping. */
  public record Filter(String annotationPrefix, Set<String> variables) {}

  /** Names it for a message. */
  public String label() {
    return name + " of the pod " + pod.name();
  }
}
