/**
 * The random faults and the checks that scripts/soak runs.
 *
 * <p>May use {@code lab} and the test kit.
 */
package dev.holdfast.e2e.soak;
