/**
 * The clients of the API server: the watches, events, the Node condition and deletions. No other
 * package calls it.
 */
package dev.holdfast.watchdog.kube;
