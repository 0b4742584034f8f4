/**
 * The values that pass from discovery to serving: pools, devices, allocations, problems and limits.
 *
 * <p>May use the common module alone.
 */
package dev.holdfast.plugin.model;
