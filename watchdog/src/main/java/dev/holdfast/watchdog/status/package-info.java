/**
 * Reports the latest diagnosis: metrics, probes, and the {@code status} and {@code forget}
 * commands.
 *
 * <p>May use {@code alarm}, {@code diagnose}, {@code expect}, {@code observe} and the common
 * module.
 */
package dev.holdfast.watchdog.status;
