/**
 * Pools of VFs, accelerators and subfunctions, from the config of sriov-network-device-plugin.
 *
 * <p>May use {@code family}, {@code host}, {@code model}, {@code syntax} and the common module.
 */
package dev.holdfast.plugin.family.sriov;
