/** Reads the state of the plugin, the kubelet and the Node into one observation. */
package dev.holdfast.watchdog.observe;
