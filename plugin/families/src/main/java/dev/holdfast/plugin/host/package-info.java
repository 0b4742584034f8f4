/** Reads the host's /sys, /dev and routes, with a cache and a timeout on each read. */
package dev.holdfast.plugin.host;
