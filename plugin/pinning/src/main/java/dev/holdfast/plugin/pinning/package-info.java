/**
 * Pins containers to the CPUs of their pools. It is loaded only with HOLDFAST_CPU_PINNING.
 *
 * <p>A pod must not be able to choose its CPUs, so they come from the annotation that Allocate puts
 * on the container, or else from the kubelet's checkpoint. A new cpuset erases the affinity that a
 * container's threads have set, so only cpusets that differ are changed. A CRI-O that restarts
 * forgets those changes, and they are made again.
 */
package dev.holdfast.plugin.pinning;
