/**
 * Scans again and again, and turns the pools that are found into the lists that the kubelet gets.
 */
package dev.holdfast.plugin.core.inventory;
