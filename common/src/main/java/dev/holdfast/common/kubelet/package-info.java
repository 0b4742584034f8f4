/**
 * Reads what the kubelet knows, from its checkpoint and its pod-resources API, and checks resource
 * names by its rules.
 *
 * <p>May use {@code control}, {@code rpc} and {@code text}.
 */
package dev.holdfast.common.kubelet;
