/**
 * Reports the latest diagnosis: metrics, probes, and the {@code status} and {@code forget}
 * commands.
 */
package dev.holdfast.watchdog.status;
