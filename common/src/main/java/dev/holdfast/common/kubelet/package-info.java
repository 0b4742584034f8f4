/**
 * Reads what the kubelet knows, from its checkpoint and its pod-resources API, and checks resource
 * names by its rules.
 */
package dev.holdfast.common.kubelet;
