/**
 * Gives each piece of hardware one owner. It compares the grants of all pools with each other, and
 * with the answers in the kubelet's checkpoint.
 *
 * <p>A device is free only on evidence. A pool offers a grant only when all of this holds:
 *
 * <ul>
 *   <li>No container has its exclusive hardware under another name or ID. The checkpoint shows
 *       that, because unlike the pod-resources API it has init containers and outlasts a kubelet
 *       restart.
 *   <li>No other plugin or installation lists the VF, and 2 s have passed since the hardware left
 *       its last pool.
 *   <li>During an upgrade, the old pod offers it under the same name, or has gone.
 * </ul>
 *
 * <p>A held device stays listed unless its answer is stale, because its pod could otherwise fail at
 * the kubelet's next restart. PreStartContainer is on only while a resource has a stale answer,
 * since no container of that resource can then restart while the plugin is down. A container that
 * starts before a scan has seen the change still gets the old nodes.
 */
package dev.holdfast.plugin.core.ownership;
