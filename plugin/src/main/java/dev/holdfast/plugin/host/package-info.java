/**
 * Reads the host's /sys, /dev and routes, with a cache and a timeout on each read.
 *
 * <p>May use the common module alone.
 */
package dev.holdfast.plugin.host;
