/**
 * The entry points of scripts/demo and scripts/upgrade.
 *
 * <p>May use {@code lab} and the test kit.
 */
package dev.holdfast.e2e;
