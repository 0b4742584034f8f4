/** Shared RDMA pools, from the config of k8s-rdma-shared-dev-plugin. */
package dev.holdfast.plugin.family.rdma;
