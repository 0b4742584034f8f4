/**
 * Gives each piece of hardware one owner. It compares the grants of all pools with each other, and
 * with the answers in the kubelet's checkpoint.
 */
package dev.holdfast.plugin.core.ownership;
