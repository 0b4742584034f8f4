/**
 * Copies the program and its systemd unit from the image to the host, and removes them.
 *
 * <p>May use the common module alone.
 */
package dev.holdfast.boot.install;
