/**
 * Works out how many devices each resource should have.
 *
 * <p>May use {@code observe} and the common module.
 */
package dev.holdfast.watchdog.expect;
