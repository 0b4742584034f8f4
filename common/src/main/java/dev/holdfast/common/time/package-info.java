/** Durations, a monotonic clock, and the signal that wakes a loop. */
package dev.holdfast.common.time;
