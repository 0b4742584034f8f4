/**
 * Decides which of two pods serves the node during a rollout.
 *
 * <p>May use {@code deviceplugin}, {@code inventory}, {@code model}, {@code ownership} and the
 * common module.
 */
package dev.holdfast.plugin.handover;
