/**
 * The core of a device plugin: registration, the gRPC server, the handover between two pods, the
 * control socket and the ownership of hardware. It reads no config format and discovers no devices.
 * docs/how-it-works.md follows a device through it.
 *
 * <p>Each piece of mutable state has one owning thread, and other threads queue requests for it:
 *
 * <ul>
 *   <li>"event-loop" runs every gRPC handler, each Registrar and the Handover. It reads no file and
 *       waits for nothing.
 *   <li>"inventory" loads the config, scans, prepares the node and stores the state. Its reads of
 *       the host run on "host-read" workers, because a driver can block them.
 *   <li>"allocate" workers answer each Allocate that needs the node's files.
 *   <li>"sockets" starts the servers and removes dead sockets, "locks" takes the handover's locks,
 *       and "lists" sends long lists in steps.
 * </ul>
 */
package dev.holdfast.plugin.core;
