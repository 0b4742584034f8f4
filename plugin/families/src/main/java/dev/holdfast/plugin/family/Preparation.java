package dev.holdfast.plugin.family;

import dev.holdfast.plugin.core.model.ContainerAllocation.NodeFile;
import dev.holdfast.plugin.core.model.Pool;

/** Something to do on the node before a pool's list goes out. {@code check} never does it. */
public sealed interface Preparation extends Pool.Attachment {
  /** Keeps a CDI spec in place for as long as a pool asks for it. */
  record CdiSpec(NodeFile file) implements Preparation {}

  /** Sets a network interface administratively up, once. */
  record RaiseLink(String interfaceName) implements Preparation {}

  /**
   * Pins the containers that ask for no CPUs. The lists are written as Linux writes them.
   *
   * @param configured false if the config has no default pool, so that they are left alone
   */
  record DefaultCpus(boolean configured, String cpus, String online) implements Preparation {}

  /** Pins the containers that have a part of the shared pool. */
  record SharedCpus(String cpus) implements Preparation {}
}
