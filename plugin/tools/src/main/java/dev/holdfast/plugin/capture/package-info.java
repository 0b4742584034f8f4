/** Copies what discovery reads of a host into an archive, and opens such an archive as a host. */
package dev.holdfast.plugin.capture;
