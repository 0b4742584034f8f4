/** Keeps the Node's allocatable in step with the kubelet, if WATCHDOG_SYNC_ALLOCATABLE is on. */
package dev.holdfast.watchdog.allocatable;
