/**
 * Finds out from the node's files what a reboot has done to the pods.
 *
 * <p>May use {@code alarm}, {@code observe} and the common module.
 */
package dev.holdfast.watchdog.reboot;
