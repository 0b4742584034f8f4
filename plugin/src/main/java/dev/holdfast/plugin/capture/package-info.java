/**
 * Copies what discovery reads of a host into an archive, and opens such an archive as a host.
 *
 * <p>May use {@code host}, {@code model} and the common module.
 */
package dev.holdfast.plugin.capture;
