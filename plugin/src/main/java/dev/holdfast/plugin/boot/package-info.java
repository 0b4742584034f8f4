/**
 * The plugin's part in keeping pods through a reboot: it stores its pools for holdfast-boot, and
 * gives the hardware time to come back.
 *
 * <p>May use {@code deviceplugin}, {@code inventory}, {@code model}, {@code ownership} and the
 * common module.
 */
package dev.holdfast.plugin.boot;
