/**
 * The plugin's entry point, which wires its packages together. The plugin has no Kubernetes API
 * client and no HTTP.
 *
 * <p>May use every package of this module, and the common module.
 */
package dev.holdfast.plugin;
