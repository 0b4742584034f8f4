/**
 * Answers the watchdog on the control socket, and finds the faults of the node that the status
 * reports.
 */
package dev.holdfast.plugin.core.control;
