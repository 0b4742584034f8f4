/** The entry point of holdfast-plugin, which has no Kubernetes API client and no HTTP. */
package dev.holdfast.plugin;
