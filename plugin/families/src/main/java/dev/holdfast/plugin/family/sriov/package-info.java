/**
 * Pools of VFs, accelerators and subfunctions, from the config of sriov-network-device-plugin.
 *
 * <p>Beyond what docs/sriov.md lists, it differs from that plugin on purpose in these ways:
 *
 * <ul>
 *   <li>An empty selectors list, a wrongly typed selector or a malformed index range rejects the
 *       pool.
 *   <li>linkTypes and pKeys also match an InfiniBand device that has no interface, and a renamed PF
 *       keeps its VFs.
 *   <li>If ddptool gives no usable answer for a device, the pool is rejected, and no later pool
 *       gets that device.
 *   <li>An answer has the umad and issm nodes of all of a device's ports, and the node of
 *       uio_pci_generic.
 *   <li>Device-info files are never deleted, so that running pods keep theirs.
 *   <li>Only the first pool of a kind uses the usual CDI annotation key, so that a container can
 *       ask for several pools.
 * </ul>
 */
package dev.holdfast.plugin.family.sriov;
