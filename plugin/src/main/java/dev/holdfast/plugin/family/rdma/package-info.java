/**
 * Shared RDMA pools, from the config of k8s-rdma-shared-dev-plugin.
 *
 * <p>May use {@code family}, {@code host}, {@code model}, {@code syntax} and the common module.
 */
package dev.holdfast.plugin.family.rdma;
