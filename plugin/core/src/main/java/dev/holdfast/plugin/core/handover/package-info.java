/**
 * Decides which of two pods serves the node during a rollout.
 *
 * <p>The order of a handover relies on kubelet behaviour that nobody has promised, so
 * HOLDFAST_HANDOVER can turn it off. From 1.37 the kubelet may send Allocate to the old pod for
 * some tens of milliseconds while that pod exits, and a pod that is admitted just then fails.
 */
package dev.holdfast.plugin.core.handover;
