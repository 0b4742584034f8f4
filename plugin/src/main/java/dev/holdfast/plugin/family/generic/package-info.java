/**
 * Device nodes, mounts and USB devices, from the config or the flags of generic-device-plugin.
 *
 * <p>May use {@code family}, {@code host}, {@code model}, {@code syntax} and the common module.
 */
package dev.holdfast.plugin.family.generic;
