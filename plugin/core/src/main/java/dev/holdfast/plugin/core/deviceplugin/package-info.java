/**
 * The kubelet's device-plugin API: Register, ListAndWatch and Allocate. No other package uses its
 * messages.
 */
package dev.holdfast.plugin.core.deviceplugin;
