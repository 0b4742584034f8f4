/**
 * The plugin's part in keeping pods through a reboot: it stores its pools for holdfast-boot, and
 * checks the answers that the kubelet has kept.
 *
 * <p>May use {@code deviceplugin}, {@code inventory}, {@code model} and the common module.
 */
package dev.holdfast.plugin.boot;
