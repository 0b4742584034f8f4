/**
 * Pins containers to the CPUs of their pools. It is loaded only with HOLDFAST_CPU_PINNING.
 *
 * <p>May use {@code control}, {@code deviceplugin}, {@code family.cpu}, {@code host}, {@code
 * model}, {@code nri} and the common module.
 */
package dev.holdfast.plugin.pinning;
