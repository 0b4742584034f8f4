/** Decides which of two pods serves the node during a rollout. */
package dev.holdfast.plugin.core.handover;
