/**
 * The clients of the API server: the watches, events, the Node condition and deletions. No other
 * package calls it.
 *
 * <p>May use {@code alarm}, {@code observe} and the common module.
 */
package dev.holdfast.watchdog.kube;
