/** Finds out from the node's files what a reboot has done to the pods. */
package dev.holdfast.watchdog.reboot;
