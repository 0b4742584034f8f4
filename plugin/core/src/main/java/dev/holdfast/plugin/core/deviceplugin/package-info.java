/**
 * The kubelet's device-plugin API: Register, ListAndWatch and Allocate. No other package uses its
 * messages.
 *
 * <p>These rules follow from what the kubelet does:
 *
 * <ul>
 *   <li>The plugin calls Register, and never uses plugins_registry, which the kubelet moves with
 *       --root-dir.
 *   <li>Only an incoming ListAndWatch counts as success. Up to 1.24 the kubelet answers Register
 *       before it has connected.
 *   <li>A repair adds a registration and closes none. From 1.25 to 1.36 the kubelet drops the
 *       newest client when any stream ends.
 *   <li>A repair never just sends the list again. The kubelet would count the devices while
 *       Allocate still failed.
 *   <li>A restarted kubelet reports 0 to the Node unless it has the lists within about 60 ms. So
 *       SpareServers starts the servers while the kubelet is down.
 * </ul>
 */
package dev.holdfast.plugin.core.deviceplugin;
