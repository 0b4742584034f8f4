/**
 * The entry point of holdfast-boot, which runs on the host and has no Kubernetes API client.
 *
 * <p>May use every package of this module, and the common module.
 */
package dev.holdfast.boot;
