/**
 * A client of the container runtime's Node Resource Interface, which can set a container's CPUs and
 * nothing else.
 *
 * <p>May use the common module alone.
 */
package dev.holdfast.plugin.nri;
