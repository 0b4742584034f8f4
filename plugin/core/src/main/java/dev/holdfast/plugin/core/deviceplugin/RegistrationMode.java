package dev.holdfast.plugin.core.deviceplugin;

/** How this process treats the kubelet, given any other Holdfast pod on the node. */
public enum RegistrationMode {
  /** Register, and repair. */
  SERVE,
  /**
   * The same, and follow each registration with a decoy: one that fails on purpose. From Kubernetes
   * 1.25 that leaves the kubelet without a client to close when the old pod's stream ends.
   */
  SERVE_WITH_DECOY,
  /** Answer what is asked, but neither register nor send. */
  YIELD
}
