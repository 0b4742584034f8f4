/**
 * The files that holdfast-boot and the pod write for each other.
 *
 * <p>May use {@code files}, {@code rpc} and {@code text}.
 */
package dev.holdfast.common.boot;
