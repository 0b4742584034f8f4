/**
 * The rules: a pure function from an observation and the history to actions and events. It does no
 * I/O.
 *
 * <p>May use {@code expect}, {@code observe} and the common module.
 */
package dev.holdfast.watchdog.diagnose;
