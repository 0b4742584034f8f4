/** Pools of VFs, accelerators and subfunctions, from the config of sriov-network-device-plugin. */
package dev.holdfast.plugin.family.sriov;
