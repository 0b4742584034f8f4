package dev.holdfast.plugin.family.generic;

/** How a host path enters a container. */
sealed interface Access {
  /** As a device node. */
  record Node(String permissions) implements Access {}

  /** As a bind mount. */
  record Mount(boolean readOnly) implements Access {}
}
