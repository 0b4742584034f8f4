/**
 * The core of a device plugin: registration, the gRPC server, the handover between two pods, the
 * control socket and the ownership of hardware. It reads no config format and discovers no devices.
 * docs/how-it-works.md has an order in which to read it.
 */
package dev.holdfast.plugin.core;
