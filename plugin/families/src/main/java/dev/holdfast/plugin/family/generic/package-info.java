/** Device nodes, mounts and USB devices, from the config or the flags of generic-device-plugin. */
package dev.holdfast.plugin.family.generic;
