/**
 * The kubelet's device-plugin API: Register, ListAndWatch and Allocate. No other package uses its
 * messages.
 *
 * <p>May use {@code inventory}, {@code model}, {@code ownership} and the common module.
 */
package dev.holdfast.plugin.deviceplugin;
