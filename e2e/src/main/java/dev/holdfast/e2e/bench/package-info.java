/**
 * The benchmark that scripts/bench runs.
 *
 * <p>May use {@code lab}, the test kit and the watchdog's API clients.
 */
package dev.holdfast.e2e.bench;
