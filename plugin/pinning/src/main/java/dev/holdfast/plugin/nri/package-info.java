/**
 * A client of the container runtime's Node Resource Interface, which can set a container's CPUs and
 * nothing else.
 */
package dev.holdfast.plugin.nri;
