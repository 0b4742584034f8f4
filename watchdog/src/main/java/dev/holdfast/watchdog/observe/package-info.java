/**
 * Reads the state of the plugin, the kubelet and the Node into one observation.
 *
 * <p>May use the common module alone.
 */
package dev.holdfast.watchdog.observe;
