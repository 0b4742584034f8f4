/**
 * Durations, a monotonic clock, and the signal that wakes a loop.
 *
 * <p>May use no other package of this module.
 */
package dev.holdfast.common.time;
