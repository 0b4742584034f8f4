/**
 * Reads the host's /sys, /dev and routes, with a cache and a timeout on each read.
 *
 * <p>May use {@code model} and the common module.
 */
package dev.holdfast.plugin.host;
