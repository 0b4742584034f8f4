/**
 * The plugin's part in keeping pods through a reboot: it stores its pools for holdfast-boot, and
 * gives the hardware time to come back.
 */
package dev.holdfast.plugin.core.reboot;
