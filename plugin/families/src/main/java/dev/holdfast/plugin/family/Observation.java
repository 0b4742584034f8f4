package dev.holdfast.plugin.family;

import dev.holdfast.plugin.core.model.Pool;

/** A fact that a pool's discovery reports for later pools of the same scan, or for later scans. */
public sealed interface Observation extends Pool.Attachment {
  /** The pool selects this hardware, or may turn out to. A later pool cannot have it. */
  record Reservation(String hardware) implements Observation {}

  /** The pool's answers use this annotation key. A later pool must use another. */
  record AnnotationKey(String key) implements Observation {}

  /** The pool needed the node's routes and could not read them. Only the first pool warns. */
  record UnreadableRoutes() implements Observation {}

  /** How the hardware is configured. The state is a value, which the next scan compares. */
  record Setup(String hardware, Object state) implements Observation {}

  /** The state of a link at this moment, before debouncing. */
  record Link(String key, boolean up) implements Observation {}

  /** The hardware that has an interface name, so that a pool can follow it through a rename. */
  record InterfaceName(String name, String hardware) implements Observation {}
}
