/**
 * The rules, which turn an observation into findings for the engine. They do no I/O.
 *
 * <p>May use {@code alarm}, {@code expect}, {@code observe} and the common module.
 */
package dev.holdfast.watchdog.diagnose;
