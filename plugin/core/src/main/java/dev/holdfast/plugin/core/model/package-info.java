/**
 * The values that pass from discovery to serving: pools, devices, allocations, problems and limits.
 */
package dev.holdfast.plugin.core.model;
