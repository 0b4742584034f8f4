/**
 * Keeps the Node's allocatable in step with the kubelet, if WATCHDOG_SYNC_ALLOCATABLE is on.
 *
 * <p>May use {@code kube}, {@code observe} and the common module.
 */
package dev.holdfast.watchdog.allocatable;
