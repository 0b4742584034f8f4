/**
 * Answers the watchdog on the control socket, and finds the faults of the node that the status
 * reports.
 *
 * <p>May use {@code deviceplugin}, {@code handover}, {@code host}, {@code inventory}, {@code
 * model}, {@code ownership}, {@code node} and the common module.
 */
package dev.holdfast.plugin.control;
