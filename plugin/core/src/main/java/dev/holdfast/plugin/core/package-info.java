/**
 * The core of a device plugin: registration, the gRPC server, the handover between two pods, the
 * control socket and the ownership of hardware. It knows no device family and no config format.
 * Start reading at {@link DevicePlugin}.
 */
package dev.holdfast.plugin.core;
